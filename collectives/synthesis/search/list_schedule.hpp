#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "collectives/synthesis/search/link_model.hpp"

namespace astra::synthesis {

/// Gives times to moves whose links are settled. A free link takes, among its moves that have
/// nothing left to wait for, the one of lowest priority. The result is sorted by start.
[[nodiscard]] std::vector<Move> list_schedule(const LinkModel& model, std::span<const Move> moves,
                                              const Dependencies& order,
                                              std::span<const float> priorities);

}  // namespace astra::synthesis
