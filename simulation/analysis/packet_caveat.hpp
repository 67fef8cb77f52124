#pragma once

#include <string>

#include "simulation/result.hpp"
#include "simulation/traffic.hpp"

// Each function gives a sentence on why the packet backend would give another time, if the run is
// of a kind where it is known to. Otherwise the sentence is empty.

namespace astra::simulation {

[[nodiscard]] std::string packet_caveat(const Settings& settings, const TrafficResult& traffic);
[[nodiscard]] std::string packet_caveat(const Settings& settings,
                                        std::span<const CollectiveUse> collectives,
                                        std::span<const AxisUse> axes, Time time);

}  // namespace astra::simulation
