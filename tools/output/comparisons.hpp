#pragma once

#include <cstddef>

#include "simulation/baseline.hpp"
#include "simulation/explanation.hpp"
#include "tools/report/report.hpp"

// A simulation beside an earlier one, and beside the profile that it replays.

namespace astra::tools {

void add_baseline(Report& report, const simulation::BaselineChanges& changes);
/// For the page, after the summary.
void draw_baseline(Report& report, const simulation::BaselineChanges& changes);

/// `ranks` are those that the recorded ones stand for.
void add_recorded_times(Report& report, const simulation::RecordedTimes& times, std::size_t ranks);

}  // namespace astra::tools
