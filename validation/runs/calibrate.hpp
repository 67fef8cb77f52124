#pragma once

#include <span>

#include "validation/calibration.hpp"
#include "validation/runs/fit_runs.hpp"

namespace astra::validation::runs {

/// Fits the efficiencies of the NPU and the links to the runs. The priors are the first run's
/// values.
[[nodiscard]] RunFit fit_cluster(std::span<const MeasuredRun> runs, unsigned threads,
                                 const OnProgress& progress);
/// Puts the constants of such a fit into other settings of the same cluster.
void set_constants(std::span<const Constant> constants, simulation::Settings& settings);

/// Calibrates a cluster on a user's runs, of which there is at least one. They must share it.
[[nodiscard]] Calibration calibrate(std::span<const MeasuredRun> runs, unsigned threads,
                                    const OnProgress& progress, Warnings& warnings);

}  // namespace astra::validation::runs
