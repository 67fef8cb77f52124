#pragma once

#include <span>
#include <vector>

#include "validation/runs/knobs.hpp"
#include "validation/runs/measured_runs.hpp"

namespace astra::runs {

/// One value of a knob, which some runs share.
struct Constant {
  const Knob* knob = nullptr;
  double prior = 0;
  std::vector<std::size_t> runs;
};

struct FittedRuns {
  std::vector<double> values;           ///< Of each constant, rounded as it is printed.
  std::vector<Prediction> predictions;  ///< Simulated under `values`.
  /// Each run's seconds under constants that are fitted to the others, on the last local model.
  std::vector<double> left_out;
};

/// Simulation is too costly to search with. So each round simulates every run once, takes its
/// slopes from a step of fewer micro-batches, and fits the local model that they give. `doubt`
/// multiplies the knobs' spreads.
[[nodiscard]] FittedRuns fit_runs(std::vector<MeasuredRun> runs,
                                  std::span<const Constant> constants, double doubt,
                                  unsigned threads, const OnProgress& progress);

}  // namespace astra::runs
