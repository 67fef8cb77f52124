#pragma once

#include <string>

#include "simulation/settings/settings.hpp"
#include "tools/report/report.hpp"

// A cluster's parts and their cost.

namespace astra {

/// A row for the NPUs, each dimension and the total.
[[nodiscard]] std::string hardware_table(const Cluster& cluster);

/// The value of the key `hardware`.
[[nodiscard]] Json hardware_json(const Cluster& cluster);
/// The same for a part of the cluster, at its prices.
[[nodiscard]] Json hardware_json(const Cluster& cluster, const NetworkSpec& part);

}  // namespace astra
