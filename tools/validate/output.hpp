#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/html/html.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"
#include "validation/suite.hpp"

namespace astra::validate {

/// A row for each curve, or for each run, under a header.
[[nodiscard]] std::vector<TableRow> detail_rows(const Comparison& comparison);
/// A row for each total of each comparison, under a header.
[[nodiscard]] std::vector<TableRow> total_rows(std::span<const Comparison> comparisons);

[[nodiscard]] std::string summary(std::span<const Comparison> comparisons);
[[nodiscard]] Json json(std::span<const Comparison> comparisons);
[[nodiscard]] Page page(std::span<const Comparison> comparisons);

/// `written` says that its files were stored, and need not be printed.
[[nodiscard]] std::string summary(const Refit& refit, bool written);
[[nodiscard]] Json json(const Refit& refit);

}  // namespace astra::validate
