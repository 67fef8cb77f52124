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
  std::uint32_t absent_group_rank = kNone;  ///< For a collective, a rank that has not joined it.
};

/// What the engine reports of a run.
struct Outcome {
  std::vector<RankTimes> ranks;
  std::vector<MemberTimes> members;  ///< By rank and member, if the ranks are gangs.
  PathTree paths;
  std::vector<std::uint32_t> path_to_finish;  ///< By rank, in `paths`.
  std::int64_t tasks = 0;                     ///< Tasks played as events. A region counts as one.
  std::int64_t transfers = 0;
  std::int64_t remembered_collectives = 0;  ///< Instances that were timed without the network.

  /// Two calls that match but name different collectives. The run ended there.
  std::optional<std::pair<TaskId, TaskId>> disagreement;
  std::vector<Stall> stalls;

  /// Every task ran, and every message was received.
  [[nodiscard]] bool succeeded() const { return !disagreement && stalls.empty(); }
};

struct PlayOptions {
  /// A second network, to be given only where collectives never affect each other. A collective
  /// whose members start together then takes its isolated time, which is played once on this
  /// network. A collective with fixed rounds is worked out without events.
  Network* spare = nullptr;
  const Regions* regions = nullptr;
  std::vector<Observer*> observers;
  bool keeps_paths = false;
};

/// Plays a graph on a network of its fabric. The same input gives the same outcome. The engine's
/// memory follows the ranks and what they have in flight, and not the length of their programs.
[[nodiscard]] Outcome play(const ExecutionGraph& graph, Network& network,
                           const PlayOptions& options = {},
                           const OnProgress& progress = no_progress);

}  // namespace astra
