#pragma once

#include <vector>

#include "validation/runs/measured_runs.hpp"

namespace astra::validation::runs {

/// A user's training-runs.csv: GPT-style models, each described by its columns, as are their GPUs.
/// Empty if it is not there.
[[nodiscard]] std::vector<MeasuredRun> read_gpt_runs(const Measurements& measurements,
                                                     Warnings& warnings);

}  // namespace astra::validation::runs
