#pragma once

#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/analysis/link_use.hpp"
#include "simulation/lowering/lower.hpp"
#include "simulation/result.hpp"

namespace astra::simulation {

/// Jobs that have their places, lowered to one graph. Collectives are planned and routed here,
/// once, and the run can then be played any number of times.
class PreparedRun {
 public:
  /// Keeps references to all three.
  PreparedRun(const Settings& settings, const topologies::Topology& topology,
              std::span<const PlacedJob> jobs);

  /// Replaces the speeds that the settings gave. They are by NPU, as `npu_speeds` gives them.
  void set_speeds(std::span<const double> speeds);
  /// Takes what shortcuts apply. With `details`, it also explains the first job's time.
  [[nodiscard]] Result play(const Details* details = nullptr,
                            const OnProgress& progress = no_progress) const;

 private:
  const Settings& settings_;
  const topologies::Topology& topology_;
  std::span<const PlacedJob> jobs_;
  Result known_;  ///< All of a result that does not depend on time.
  Lowered lowered_;
  std::vector<LinkUse> links_;
};

/// Prepares a run, and plays it once.
[[nodiscard]] Result run_jobs(const Settings& settings, const topologies::Topology& topology,
                              std::span<const PlacedJob> jobs, const Details* details = nullptr,
                              const OnProgress& progress = no_progress);

}  // namespace astra::simulation
