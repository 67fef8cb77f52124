#pragma once

#include <memory>
#include <optional>

#include "astra_core/io/document.hpp"
#include "simulation/result.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// The report of a simulation, whose arrays by rank and drawings share `result`. Its page draws the
/// details that the result has. `baseline` is an earlier result to compare it with.
[[nodiscard]] Report simulation_report(const simulation::Settings& settings,
                                       const std::shared_ptr<const simulation::Result>& result,
                                       const std::optional<Value>& baseline);

/// Adds the fact `settings`, unless the run is one of a sweep's.
void add_settings_fact(Report& report, const simulation::Settings& settings);

}  // namespace astra::tools
