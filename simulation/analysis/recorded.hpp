#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "astra_core/engine/observer.hpp"
#include "simulation/explanation.hpp"
#include "simulation/reduce.hpp"
#include "workloads/recording.hpp"

namespace astra::simulation {

/// Watches a run for the times that the first job's profile measured.
class RecordingWatch final : public Observer {
 public:
  /// The workload must have a `recording`. Keeps references to both.
  RecordingWatch(const workloads::Workload& workload, const ReducedRun& run);

  void task_ended(const TaskRun& run) override;

  /// Sets the recorded times beside the simulated ones, once the run has succeeded. `time` is the
  /// job's.
  [[nodiscard]] RecordedTimes compare(Time time) const;

 private:
  [[nodiscard]] std::uint32_t played_rank(Rank rank) const;

  const workloads::Workload& workload_;
  const ReducedRun& run_;
  std::vector<workloads::MeasuredCollective> collectives_;
  /// By program and operation: whether it is a mark, or one of those collectives.
  std::vector<std::vector<bool>> watched_;
  std::vector<Time> marks_;
  /// By played rank and operation: the time from the last rank's start, as a profile counts a
  /// transfer.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Time> transfers_;
};

}  // namespace astra::simulation
