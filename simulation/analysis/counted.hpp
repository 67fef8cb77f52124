#pragma once

#include <span>
#include <vector>

#include "simulation/analysis/link_use.hpp"

namespace astra::simulation {

/// Replaces the link loads that the footprints predict by those that a backend has counted. Returns
/// a use for each of the counters' links, in their order, and sets each axis's busiest link.
[[nodiscard]] std::vector<LinkUse> use_counters(const backends::NetworkCounters& counters,
                                                std::span<AxisUse> axes);

}  // namespace astra::simulation
