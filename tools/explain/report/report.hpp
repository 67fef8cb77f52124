#pragma once

#include <memory>

#include "simulation/result.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// Adds the drawings of a result that has all of its details. They stay small however large the
/// run.
void draw_simulation(Report& report, const simulation::Settings& settings,
                     const std::shared_ptr<const simulation::Result>& result);

}  // namespace astra::tools
