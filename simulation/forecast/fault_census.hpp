#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "simulation/forecast/options.hpp"
#include "simulation/forecast/placed_step.hpp"
#include "simulation/forecast/run_model.hpp"

// The parts that a job depends on, counted from its cluster.

namespace astra::simulation::forecast {

struct FaultCensus {
  ByFailure parts{};                            ///< The parts whose failure stops the job.
  std::array<double, kSlowKinds> slow_parts{};  ///< The NPUs and transceivers that can slow it.
  RepairModel units;  ///< What is replaced after a failure. Spares and the time are left at zero.
  bool replaces_racks = false;
};

/// Counts the job's parts. `in_use` is the part of the network that has ranks. The job gets the
/// same share of its switches, NICs and transceivers as of its NPUs.
[[nodiscard]] FaultCensus take_fault_census(const PlacedStep& step,
                                            const topologies::NetworkSpec& in_use, SpareUnit unit);
/// The census of a job that has a rank on every NPU of the cluster.
[[nodiscard]] FaultCensus take_fault_census(const Cluster& cluster,
                                            const topologies::Topology& topology, SpareUnit unit);

/// How often the census's parts fail. A `rate` for each NPU and year replaces the fleet's rates.
[[nodiscard]] ByFailure failures_per_second(const FaultCensus& census, const Fleet& fleet,
                                            std::optional<double> rate);

}  // namespace astra::simulation::forecast
