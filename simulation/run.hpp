#pragma once

#include <array>
#include <memory>
#include <span>

#include "astra_core/parallel.hpp"
#include "simulation/lowering/lower.hpp"
#include "simulation/result.hpp"
#include "simulation/slicing.hpp"

namespace astra::simulation {

/// Placed jobs that can be played any number of times, with any speeds of their NPUs. The first
/// play chooses their collectives' algorithms and routes them, and later ones reuse that. A job
/// that repeats is lowered as a slice, until a play comes whose speeds or details need more of it.
class PreparedRun {
 public:
  /// Keeps references to all its arguments.
  PreparedRun(const Settings& settings, const topologies::Topology& topology,
              std::span<const PlacedJob> jobs)
      : settings_{settings}, topology_{topology}, jobs_{jobs} {}

  /// Plays the jobs with the shortcuts that apply. `speeds` are by NPU, as `npu_speeds` gives them
  /// for any seed, spread and stragglers. With `details`, it also explains the first job's time.
  [[nodiscard]] Result play(std::span<const double> speeds, const Details* details = nullptr,
                            const OnProgress& progress = no_progress);

 private:
  struct Prepared;

  /// Lowers the jobs in this way, unless that has been done.
  const std::shared_ptr<Prepared>& prepare(Slicing slicing);

  const Settings& settings_;
  const topologies::Topology& topology_;
  std::span<const PlacedJob> jobs_;
  /// By `Slicing`. A slicing that the jobs do not allow shares the whole.
  std::array<std::shared_ptr<Prepared>, 3> prepared_;
};

/// Prepares a run, and plays it once with the settings' speeds.
[[nodiscard]] Result run_jobs(const Settings& settings, const topologies::Topology& topology,
                              std::span<const PlacedJob> jobs, const Details* details = nullptr,
                              const OnProgress& progress = no_progress);

}  // namespace astra::simulation
