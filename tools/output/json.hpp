#pragma once

#include <string>

#include "simulation/collective_timing.hpp"
#include "simulation/result.hpp"
#include "simulation/traffic.hpp"
#include "tools/explain/baseline.hpp"

// Results for a program. A key ends in its unit, and stays as it is once released.

namespace astra {

[[nodiscard]] std::string simulation_json(const Settings& settings, const Result& result,
                                          const std::optional<BaselineChanges>& comparison);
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

/// One JSON string, for documents too large to build as a tree. Bad UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace astra
