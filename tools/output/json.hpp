#pragma once

#include <string>

#include "simulation/collective_timing.hpp"
#include "simulation/result.hpp"
#include "simulation/traffic.hpp"
#include "tools/explain/baseline.hpp"
#include "tools/report/report.hpp"

// Results as the data of a report.

namespace astra {

/// The report's arrays by rank keep the result.
void add_simulation_data(Report& report, const Settings& settings,
                         const std::shared_ptr<const Result>& kept_result,
                         const std::optional<BaselineChanges>& comparison);
[[nodiscard]] Json collective_json(const Settings& settings, CollectiveKind kind,
                                   const CollectiveTimings& timings);
[[nodiscard]] Json traffic_json(const Settings& settings, const TrafficResult& result);

struct PresetEntry {
  std::string_view kind;
  std::string_view name;
  std::string_view description;
  std::string_view text;
};
[[nodiscard]] Json presets_json(std::span<const PresetEntry> presets);

}  // namespace astra
