#pragma once

#include <optional>

// What a job's time and work cost, in joules and in dollars.

namespace astra::simulation {

struct Cluster;
struct Result;

/// The energy and the cost of some time on a cluster.
struct Bill {
  double joules = 0;               ///< Without cooling.
  double electricity_dollars = 0;  ///< With cooling.
  std::optional<double> depreciation_dollars;

  /// Empty unless the NPUs have a price, since the rest would be a small part of the cost.
  [[nodiscard]] std::optional<double> dollars() const {
    if (!depreciation_dollars) return std::nullopt;
    return *depreciation_dollars + electricity_dollars;
  }
};

/// The running cost of the first job's share of the racks in use.
struct RunningCost {
  double idle_watts = 0;
  double step_joules = 0;  ///< What a step's work adds to the idle power.
  double dollars_per_joule = 0;
  std::optional<double> dollars_per_second;  ///< The hardware's depreciation.

  /// The bill for `seconds` in which `steps` are computed. `spares` are idle NPUs, as a share of
  /// the job's.
  [[nodiscard]] Bill bill(double seconds, double steps, double spares = 0) const;
};

/// Empty if the NPU's power is not given.
[[nodiscard]] std::optional<RunningCost> running_cost(const Cluster& cluster, const Result& result);

}  // namespace astra::simulation
