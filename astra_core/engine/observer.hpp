#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

/// One run of a task.
struct TaskRun {
  TaskId id;
  Time start{};
  Time end{};
  /// For a collective, when its last member joined; or this task's start, if it ended before that.
  Time in_flight_from{};
  std::int64_t message = -1;  ///< A send and its receive have the same number.
};

/// Runs of one collective or message, as a whole. A region reports several runs at once.
struct CommOpRuns {
  TaskId id;  ///< The last member to join, or the send.
  std::int64_t count = 1;
  Time from{};
  Time to{};
  Time in_flight{};  ///< Summed over the runs.
};

/// Is told of tasks and communication ops as they end. The engine itself keeps no record.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Called for each task, except those inside a region.
  virtual void task_ended(const TaskRun& /*run*/) {}
  virtual void comm_ops_ended(const CommOpRuns& /*runs*/) {}
};

/// Keeps the runs of some ranks' tasks, each rank's in the order of their ends.
class TaskLog final : public Observer {
 public:
  /// Logs ranks 0 to `ranks` - 1.
  explicit TaskLog(std::uint32_t ranks) : runs_(ranks), kept_(ranks, true) {}
  /// Logs only the ranks in `kept`.
  TaskLog(std::uint32_t ranks, std::span<const std::uint32_t> kept) : runs_(ranks), kept_(ranks) {
    for (const std::uint32_t rank : kept) kept_[rank] = true;
  }

  void task_ended(const TaskRun& run) override {
    if (run.id.rank < kept_.size() && kept_[run.id.rank]) runs_[run.id.rank].push_back(run);
  }
  [[nodiscard]] std::span<const TaskRun> of(std::uint32_t rank) const { return runs_[rank]; }

 private:
  std::vector<std::vector<TaskRun>> runs_;
  std::vector<bool> kept_;
};

}  // namespace astra
