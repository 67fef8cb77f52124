#pragma once

#include <string>

#include "simulation/result.hpp"
#include "simulation/traffic.hpp"

// Each says why packets would give another answer than a backend without them has, where the run is
// of a kind in which they are known to. The sentence is empty otherwise.

namespace astra::simulation {

[[nodiscard]] std::string packet_caveat(const Settings& settings, const TrafficResult& traffic);
[[nodiscard]] std::string packet_caveat(const Settings& settings,
                                        std::span<const CollectiveUse> collectives,
                                        std::span<const AxisUse> axes, Time time);

}  // namespace astra::simulation
