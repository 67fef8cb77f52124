#pragma once

#include <vector>

#include "validation/runs/measured_runs.hpp"
#include "validation/suite.hpp"

namespace astra::validation::runs {

/// Fits the presets' constants to the runs, and again without each source in turn. Gives those
/// presets, and the table of errors from which a step's range comes.
[[nodiscard]] Refit refit_presets(std::span<const MeasuredRun> runs, const SuiteRun& suite);

/// Fits them once, and says in `stale` if that moves the shipped constants, or if the table of
/// errors is no longer theirs.
[[nodiscard]] Refit check_presets(std::span<const MeasuredRun> runs, const SuiteRun& suite);

}  // namespace astra::validation::runs
