#pragma once

#include <vector>

#include "validation/runs/measured_runs.hpp"
#include "validation/suite.hpp"

namespace astra::validation::runs {

/// Fits the presets' constants to the runs, with leave-one-source-out cross-validation. Gives those
/// presets' files, and the table of errors from which a step's prediction interval comes.
[[nodiscard]] Refit refit_presets(std::span<const MeasuredRun> runs, const SuiteRun& suite);

/// Fits the constants once, and says in `stale` if that moves the shipped constants, or if the
/// table of errors is no longer theirs.
[[nodiscard]] Refit check_presets(std::span<const MeasuredRun> runs, const SuiteRun& suite);

}  // namespace astra::validation::runs
