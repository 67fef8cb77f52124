#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "astra_core/engine/activity.hpp"
#include "astra_core/engine/execution_graph.hpp"
#include "astra_core/engine/gang_clocks.hpp"
#include "astra_core/engine/network.hpp"
#include "astra_core/engine/observer.hpp"
#include "astra_core/engine/path_tree.hpp"
#include "astra_core/parallel.hpp"

namespace astra {

class Regions;

/// A task that can never end, or a send that is never received.
struct Stall {
  TaskId id;
  std::uint32_t absent_group_rank = kNone;  ///< Of a collective: one that has not joined.
};

struct Outcome {
  std::vector<RankTimes> ranks;
  std::vector<MemberTimes> members;  ///< By rank and member, if the ranks are gangs.
  PathTree paths;
  std::vector<std::uint32_t> path_to_finish;  ///< By rank, in `paths`.
  std::int64_t tasks = 0;  ///< That were played, as opposed to worked out in a region.
  std::int64_t transfers = 0;
  std::int64_t remembered_collectives = 0;  ///< That took their time without any transfer.

  /// Two calls that met, and name different collectives. The run ended there.
  std::optional<std::pair<TaskId, TaskId>> disagreement;
  std::vector<Stall> stalls;

  /// Every task ran, and every message was received.
  [[nodiscard]] bool succeeded() const { return !disagreement && stalls.empty(); }
};

struct PlayOptions {
  /// May be given where collectives never affect each other: a second network, on which one whose
  /// members start in one instant is played once, and its time remembered. Those with fixed rounds
  /// are then worked out without events.
  Network* spare = nullptr;
  const Regions* regions = nullptr;
  std::vector<Observer*> observers;
  bool keeps_paths = false;
};

/// Plays a graph on a network of its fabric. The same input gives the same outcome. Its memory
/// follows the ranks and what they have in flight, and not the length of their programs.
[[nodiscard]] Outcome play(const ExecutionGraph& graph, Network& network,
                           const PlayOptions& options = {},
                           const OnProgress& progress = no_progress);

}  // namespace astra
