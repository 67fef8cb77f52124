#pragma once

#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "simulation/result.hpp"
#include "simulation/run.hpp"

namespace astra::simulation {

/// Runs several jobs on one network. A model beside the first job trains step after step, so it
/// disturbs the whole of that job's step, however short its own steps are. Other workloads run
/// once, unless they are told to repeat. A job that starts late is timed from its own start.
class CoRun {
 public:
  /// The settings, the topology and the jobs' workloads must outlive the `CoRun`.
  CoRun(const Settings& settings, const topologies::Topology& topology, std::vector<PlacedJob> jobs)
      : settings_{settings}, topology_{topology}, jobs_{std::move(jobs)} {}

  /// Runs the jobs together, and each alone if there are several. A job that takes several steps
  /// gets the times of its mean step. Call this once.
  [[nodiscard]] Result run(const Details& details, const OnProgress& progress);

  /// The jobs as they ran, with all their steps.
  [[nodiscard]] std::span<const PlacedJob> jobs() const { return jobs_; }

 private:
  const Settings& settings_;
  const topologies::Topology& topology_;
  std::vector<PlacedJob> jobs_;
  std::deque<workloads::Workload> repeated_;
};

}  // namespace astra::simulation
