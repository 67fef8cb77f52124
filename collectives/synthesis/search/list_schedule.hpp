#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "collectives/synthesis/search/link_model.hpp"

namespace astra::collectives::synthesis {

/// Moves whose links are settled, and whose times are not.
struct Untimed {
  std::vector<Move> moves;
  std::vector<Dependencies::Edge> order;
  std::vector<float> priorities;  ///< By move.
};

/// Times the moves by list scheduling. A free link takes, among its moves that have nothing left to
/// wait for, the one of lowest priority. Each further sweep runs the other way in time and takes
/// first what ended last, which closes gaps. Gives the shortest of the sweeps, sorted by start.
[[nodiscard]] std::vector<Move> list_schedule(const LinkModel& model, Untimed work,
                                              std::uint32_t sweeps);

}  // namespace astra::collectives::synthesis
