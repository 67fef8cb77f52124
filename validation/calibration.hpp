#pragma once

#include <string>
#include <vector>

#include "simulation/settings/settings.hpp"
#include "validation/comparison.hpp"

namespace astra::validation {

/// A cluster that is fitted to a user's measurements.
struct Calibration {
  struct Change {
    std::string key;  ///< The constant's key in a cluster file.
    std::string before;
    std::string after;
  };

  simulation::Cluster cluster;  ///< The cluster with the changes made.
  std::string base;             ///< The preset that its file started from; empty if there is none.
  bool curves = false;  ///< Whether the measurements are curves of collectives, and not steps.
  std::vector<Change> changes;
  /// A set for each curve or run, with the predictions before the fit and after it.
  std::vector<SampleSet> before;
  std::vector<SampleSet> after;
  /// The same sets, each predicted from a fit to the others. Empty if there is only one set.
  std::vector<SampleSet> leave_one_out;
};

/// The preset that the settings' cluster file names as its `base`; empty if there is none.
[[nodiscard]] std::string base_preset_of(const simulation::Settings& settings);

/// The text of a cluster file. If the cluster is a changed preset, or has the preset `base`, the
/// file gives only the changes where it can. It then follows later fits of the preset's other
/// constants.
[[nodiscard]] std::string cluster_file(const simulation::Cluster& cluster, std::string base = {});

}  // namespace astra::validation
