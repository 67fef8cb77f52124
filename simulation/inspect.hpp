#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "simulation/load_job.hpp"
#include "workloads/census.hpp"

// What can be said of a cluster and its jobs without simulating them.

namespace astra::simulation {

struct ClusterFacts {
  std::uint32_t npus = 0;
  std::uint32_t idle_npus = 0;  ///< The NPUs that have no rank.
  std::uint32_t diameter = 0;   ///< Links on the longest route, when none has failed.
  /// An NPU's injection bandwidth is the sum of its outgoing links.
  Bandwidth least_injection;
  Bandwidth most_injection;
};

struct JobFacts {
  std::string name;
  LoadedJob loaded;
  workloads::Census census;
};

struct Inspection {
  std::optional<ClusterFacts> cluster;
  std::vector<JobFacts> jobs;  ///< Empty if the settings have no workload.
  Warnings warnings;
};

/// Whether the user chose the settings' cluster, or it only fills in what a workload leaves open.
enum class ClusterRole : std::uint8_t { subject, placeholder };

/// Loads and places the jobs without simulating them. Throws an InputError if their calls do not
/// match, or if a job does not fit.
[[nodiscard]] Inspection inspect(const Settings& settings, ClusterRole role,
                                 const OnProgress& progress = no_progress);

}  // namespace astra::simulation
