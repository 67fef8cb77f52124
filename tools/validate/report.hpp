#pragma once

#include <span>

#include "tools/report/report.hpp"
#include "validation/suite.hpp"

namespace astra::tools::validate {

[[nodiscard]] Report comparisons_report(std::span<const validation::Comparison> comparisons);
/// `written` says that its files were stored, and need not be printed.
[[nodiscard]] Report refit_report(const validation::Refit& refit, bool written);

[[nodiscard]] Html draw_comparison(const validation::Comparison& comparison);

}  // namespace astra::tools::validate
