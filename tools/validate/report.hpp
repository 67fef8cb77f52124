#pragma once

#include <span>

#include "tools/report/report.hpp"
#include "validation/suite.hpp"

namespace astra::tools::validate {

/// The report of "astra validate": the errors against measurements, and the differences from other
/// simulators.
[[nodiscard]] Report validation_report(std::span<const validation::Comparison> comparisons,
                                       std::span<const validation::Agreement> agreements);
/// The report of --refit. `written` says that its files were stored, and need not be printed.
[[nodiscard]] Report refit_report(const validation::Refit& refit, bool written);

/// Whether a limit holds, which people see as "holds" or "MISSED".
[[nodiscard]] Datum verdict_of(bool holds);

/// Draws each curve beside its prediction, or all runs against theirs.
[[nodiscard]] Html draw_comparison(const validation::Comparison& comparison);

}  // namespace astra::tools::validate
