#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "astra_core/engine/activity.hpp"
#include "astra_core/engine/execution_graph.hpp"
#include "astra_core/engine/network.hpp"

namespace astra {

struct TaskId {
  std::uint32_t rank = kNone;
  std::uint32_t task = kNone;
};

/// A task that can never end, or a send that is never received.
struct Stall {
  TaskId id;
  std::uint32_t absent_seat = kNone;  ///< Of a collective: one that has not joined.
};

struct Outcome {
  std::vector<RankTimes> ranks;
  std::int64_t transfers = 0;
  std::int64_t remembered_collectives = 0;

  /// Two calls that met, and name different collectives. The run ended there.
  std::optional<std::pair<TaskId, TaskId>> disagreement;
  std::vector<Stall> stalls;

  /// Every task ran, and every message was received.
  [[nodiscard]] bool succeeded() const { return !disagreement && stalls.empty(); }
};

/// Plays a graph on a network of its fabric. The same input gives the same outcome.
///
/// `spare` may be given where collectives never affect each other: a second network, on which a
/// collective whose members start in one instant is played once, and its time remembered.
[[nodiscard]] Outcome play(const ExecutionGraph& graph, Network& network, Network* spare = nullptr);

}  // namespace astra
