#pragma once

#include "search/bandwidth/allocate.hpp"
#include "tools/text/layout.hpp"

// What the summary and the report both show. A table's first row is its header.

namespace astra::bandwidth {

/// "step.txt on net.yml (512 NPUs)"
[[nodiscard]] std::string describe_study(const Study& study);
/// "least time, with the loop no_overlap"
[[nodiscard]] std::string describe_goal(const Study& study);
[[nodiscard]] std::string describe_proof(const Allocation& allocation);
/// Empty if there was none.
[[nodiscard]] std::string describe_refinement(const Study& study, const Allocation& allocation);

[[nodiscard]] std::string format_nanoseconds(double nanoseconds);
[[nodiscard]] std::string format_rate(double gigabytes_per_second);  ///< Without its unit.
[[nodiscard]] std::string format_price(double dollars);
[[nodiscard]] std::string format_ratio(double ratio);

/// A column for each design.
[[nodiscard]] std::vector<TableRow> design_table(const Study& study, const Allocation& allocation);
[[nodiscard]] std::vector<TableRow> phase_table(const Study& study, const Allocation& allocation);
[[nodiscard]] std::vector<TableRow> constraint_table(const Allocation& allocation);
/// A row for each budget.
[[nodiscard]] std::vector<TableRow> budget_table(std::span<const Allocation> allocations);

}  // namespace astra::bandwidth
