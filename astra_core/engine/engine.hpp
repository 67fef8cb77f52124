#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "astra_core/engine/activity.hpp"
#include "astra_core/engine/execution_graph.hpp"
#include "astra_core/engine/network.hpp"
#include "astra_core/parallel.hpp"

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

/// How a task went. It started when its cause ended, or at time 0 if it has none.
struct TaskRecord {
  Time end{};
  std::uint32_t cause =
      kNone;  ///< A task of its rank: its last dependency, or one that held its slot.
  /// Of a send or a receive, and of a collective that had not ended when its last member joined.
  std::uint32_t meeting = kNone;
};

/// A collective that ran, or a message.
struct Meeting {
  TaskId last;  ///< The last member to join, or the send.
  Time first_start{};
  Time end{};
};

struct Outcome {
  std::vector<TaskRecord> records;        ///< By rank and task.
  std::vector<std::size_t> first_record;  ///< By rank.
  std::vector<std::uint32_t> last_task;   ///< By rank: the one that ended it.
  std::vector<Meeting> meetings;
  std::vector<RankTimes> ranks;
  std::int64_t transfers = 0;
  std::int64_t remembered_collectives = 0;

  /// Two calls that met, and name different collectives. The run ended there.
  std::optional<std::pair<TaskId, TaskId>> disagreement;
  std::vector<Stall> stalls;

  [[nodiscard]] const TaskRecord& record(TaskId id) const {
    return records[first_record[id.rank] + id.task];
  }
  [[nodiscard]] Time start(TaskId id) const {
    const std::uint32_t cause = record(id).cause;
    return cause == kNone ? Time{} : record({id.rank, cause}).end;
  }

  /// Every task ran, and every message was received.
  [[nodiscard]] bool succeeded() const { return !disagreement && stalls.empty(); }
};

/// Plays a graph on a network of its fabric. The same input gives the same outcome.
///
/// `spare` may be given where collectives never affect each other: a second network, on which a
/// collective whose members start in one instant is played once, and its time remembered.
[[nodiscard]] Outcome play(const ExecutionGraph& graph, Network& network, Network* spare = nullptr,
                           const OnProgress& progress = no_progress);

}  // namespace astra
