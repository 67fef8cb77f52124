#pragma once

#include <string>

#include "simulation/collective_timing.hpp"
#include "simulation/result.hpp"
#include "simulation/traffic.hpp"
#include "tools/explain/baseline.hpp"

// Results for a person.

namespace astra {

[[nodiscard]] std::string simulation_summary(const Settings& settings, const Result& result,
                                             const std::optional<BaselineChanges>& comparison);
[[nodiscard]] std::string collective_summary(const Settings& settings, CollectiveKind kind,
                                             const CollectiveTimings& timings);
[[nodiscard]] std::string traffic_summary(const Settings& settings, const TrafficResult& result);

}  // namespace astra
