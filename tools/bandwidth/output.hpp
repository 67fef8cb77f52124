#pragma once

#include "search/bandwidth/allocate.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"

// Of a range of budgets, each describes the largest in full.

namespace astra::bandwidth {

[[nodiscard]] std::string summary_of(const Study& study, std::span<const Allocation> allocations);
[[nodiscard]] Json json_of(const Study& study, std::span<const Allocation> allocations);
[[nodiscard]] Page page_of(const Study& study, std::span<const Allocation> allocations);
[[nodiscard]] std::string cluster_file_of(const Study& study,
                                          std::span<const Allocation> allocations);

}  // namespace astra::bandwidth
