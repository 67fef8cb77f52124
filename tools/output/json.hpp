#pragma once

#include <string>

#include "simulation/collective_timing.hpp"
#include "simulation/result.hpp"
#include "simulation/traffic.hpp"

// Results for a program. A key ends in its unit, and stays as it is once released.

namespace astra {

[[nodiscard]] std::string simulation_json(const Settings& settings, const Result& result);
[[nodiscard]] std::string collective_json(const Settings& settings, CollectiveKind kind,
                                          const CollectiveTimings& timings);
[[nodiscard]] std::string traffic_json(const Settings& settings, const TrafficResult& result);

struct PresetEntry {
  std::string_view kind;
  std::string_view name;
  std::string_view description;
  std::string_view text;
};
[[nodiscard]] std::string presets_json(std::span<const PresetEntry> presets);

}  // namespace astra
