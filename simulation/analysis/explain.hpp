#pragma once

#include "simulation/analysis/playback.hpp"

namespace astra::simulation {

/// Adds up the runs of each collective of a graph, from the last member's start to the last end.
class CollectiveTimes final : public Observer {
 public:
  struct Runs {
    std::int64_t count = 0;
    Time total{};
  };

  explicit CollectiveTimes(const ExecutionGraph& graph) : graph_{graph} {}
  void comm_ops_ended(const CommOpRuns& runs) override;
  [[nodiscard]] const Runs& of(std::uint32_t collective) const { return runs_[collective]; }

 private:
  const ExecutionGraph& graph_;
  std::vector<Runs> runs_;
};

/// Explains the first job's time, without the what-ifs. `result` has the jobs' times. `times` are
/// needed only for the table of collectives.
[[nodiscard]] Explanation explain(const Playback& playback, const Result& result,
                                  const CollectiveTimes& times, const Details& details);

}  // namespace astra::simulation
