#pragma once

#include "validation/suite.hpp"

namespace astra::runs {

/// Fits the constants that the NPU and stack presets mark as "# fitted from PRIOR". Gives those
/// presets, and the table of errors that a step's summary quotes.
[[nodiscard]] Refit refit_presets(SuiteRun& run);

}  // namespace astra::runs
