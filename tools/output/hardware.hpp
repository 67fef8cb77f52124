#pragma once

#include "simulation/settings/settings.hpp"
#include "tools/report/report.hpp"

// A cluster's parts, their cost and their power.

namespace astra::tools {

/// The fact `hardware`, of a part of the cluster at its prices.
[[nodiscard]] Fact hardware_fact(const simulation::Cluster& cluster,
                                 const topologies::NetworkSpec& part);
[[nodiscard]] Fact hardware_fact(const simulation::Cluster& cluster);

/// A row for each dimension, the NPUs and the total.
[[nodiscard]] Rows hardware_rows(const simulation::Cluster& cluster,
                                 const topologies::NetworkSpec& part);

}  // namespace astra::tools
