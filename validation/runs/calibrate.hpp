#pragma once

#include <span>

#include "validation/calibration.hpp"
#include "validation/runs/fit_runs.hpp"

namespace astra::validation::runs {

/// Fits the efficiency of the NPU and of the links, from what the first run's settings have.
[[nodiscard]] RunFit fit_cluster(std::span<const MeasuredRun> runs, unsigned threads,
                                 const OnProgress& progress);
/// Gives other settings of the same cluster the values of such a fit.
void set_constants(std::span<const Constant> constants, simulation::Settings& settings);

/// The same for a user's runs, which must share a cluster. There is at least one.
[[nodiscard]] Calibration calibrate(std::span<const MeasuredRun> runs, unsigned threads,
                                    const OnProgress& progress, Warnings& warnings);

}  // namespace astra::validation::runs
