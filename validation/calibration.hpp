#pragma once

#include <string>
#include <vector>

#include "simulation/settings/settings.hpp"
#include "validation/comparison.hpp"

namespace astra::validation {

/// A cluster that is fitted to a user's measurements.
struct Calibration {
  struct Change {
    std::string key;  ///< Of a cluster file.
    std::string before;
    std::string after;
  };

  simulation::Cluster cluster;  ///< With the changes.
  bool curves = false;          ///< It was fitted to curves of collectives, and not to steps.
  std::vector<Change> changes;
  /// A set for each curve, or for each run, as the cluster predicted it and as it does now.
  std::vector<SampleSet> before;
  std::vector<SampleSet> after;
  /// The same where each is predicted from the others. Empty if there is only one.
  std::vector<SampleSet> left_out;
};

/// A cluster file. For a preset that was changed, it has only the changes.
[[nodiscard]] std::string cluster_file(const simulation::Cluster& cluster);

}  // namespace astra::validation
