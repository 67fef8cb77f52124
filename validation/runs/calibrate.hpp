#pragma once

#include <span>

#include "validation/calibration.hpp"
#include "validation/runs/measured_runs.hpp"

namespace astra::runs {

/// Fits the efficiency of the NPU, which all the runs must share. There is at least one run.
[[nodiscard]] Calibration calibrate(std::span<const MeasuredRun> runs, unsigned threads,
                                    const OnProgress& progress, Warnings& warnings);

}  // namespace astra::runs
