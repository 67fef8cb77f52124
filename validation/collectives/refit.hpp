#pragma once

#include <span>
#include <vector>

#include "validation/collectives/systems.hpp"

namespace astra::validation::curves {

/// The scores of the quiet curves and of the noisy ones, at all sizes and from 64 MiB, with their
/// limits. `predicted` has a set for each curve.
[[nodiscard]] std::vector<Score> totals_of(std::span<const SystemCurve> curves,
                                           std::span<const SampleSet> predicted,
                                           const Measurements& source);

/// Fits the NCCL model's constants in fitted.csv from their priors, and gives each curve's
/// leave-one-out error.
[[nodiscard]] Refit refit_constants(SuiteRun& run);

}  // namespace astra::validation::curves
