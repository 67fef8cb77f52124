#pragma once

#include <span>
#include <vector>

#include "simulation/analysis/link_use.hpp"

namespace astra::simulation {

/// Where a backend has counted what its links carried, that replaces what the footprints predict.
/// This gives a use for each of the counters' links, in their order, and sets each axis's busiest.
[[nodiscard]] std::vector<LinkUse> use_counters(const backends::NetworkCounters& counters,
                                                std::span<AxisUse> axes);

}  // namespace astra::simulation
