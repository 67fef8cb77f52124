#pragma once

#include <vector>

#include "validation/runs/measured_runs.hpp"

namespace astra::validation::runs {

/// Reads a user's training-runs.csv, whose columns describe a GPT-style model and its GPUs. Empty
/// if the table is absent.
[[nodiscard]] std::vector<MeasuredRun> read_gpt_runs(const Measurements& measurements,
                                                     Warnings& warnings);

}  // namespace astra::validation::runs
