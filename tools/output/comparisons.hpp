#pragma once

#include <cstddef>

#include "simulation/baseline.hpp"
#include "simulation/explanation.hpp"
#include "tools/report/report.hpp"

// A simulation beside an earlier one, and beside the profile that it replays.

namespace astra::tools {

/// Adds the fact "baseline", and lines that say what changed since that earlier run.
void add_baseline(Report& report, const simulation::BaselineChanges& changes);
/// Draws those changes on the page, after the summary.
void draw_baseline(Report& report, const simulation::BaselineChanges& changes);

/// Adds the fact "profile", and tables of recorded beside simulated times. `ranks` counts the
/// simulated ranks that the recorded ones represent.
void add_recorded_times(Report& report, const simulation::RecordedTimes& times, std::size_t ranks);

}  // namespace astra::tools
