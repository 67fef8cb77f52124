#pragma once

#include <span>

#include "search/parallelism/search.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/report/report.hpp"

namespace astra::tools::parallelism {

/// Compares the best plan with that of a launch file. The settings `as_given` keep the launch's
/// plan.
void add_launched_plan(Report& report, const simulation::Settings& as_given,
                       const search::parallelism::Found& found);

/// Ends the report with the best plan in its framework's own terms, and writes all of that to
/// `path` unless it is empty. `options` are the settings as the user gave them.
void add_launch_of(Report& report, std::span<const simulation::Option> options,
                   const simulation::Settings& settings, const search::parallelism::Found& found,
                   const std::string& path);

}  // namespace astra::tools::parallelism
