#pragma once

#include <span>
#include <vector>

#include "validation/collectives/systems.hpp"

namespace astra::validation::curves {

/// Over the quiet curves and over the noisy ones, at all sizes and from 64 MiB, with their limits.
/// `predicted` has a set for each curve.
[[nodiscard]] std::vector<Score> totals_of(std::span<const SystemCurve> curves,
                                           std::span<const SampleSet> predicted,
                                           const Measurements& source);

/// The constants of fitted.csv, from their priors, and the error with each curve left out.
[[nodiscard]] Refit refit_constants(SuiteRun& run);

}  // namespace astra::validation::curves
