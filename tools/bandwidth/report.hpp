#pragma once

#include <memory>
#include <vector>

#include "search/bandwidth/allocate.hpp"
#include "tools/report/report.hpp"

namespace astra::tools::bandwidth {

/// The result of `optimize bandwidth`. Of several budgets, it describes the largest in full.
[[nodiscard]] Report bandwidth_report(
    const std::shared_ptr<const search::bandwidth::Study>& study,
    const std::shared_ptr<const std::vector<search::bandwidth::Allocation>>& all);

// The drawings of the best split, and of how it changes with the budget.
[[nodiscard]] Html draw_split(const search::bandwidth::Study& study,
                              const std::vector<search::bandwidth::Allocation>& all);
[[nodiscard]] Html draw_budgets(const search::bandwidth::Study& study,
                                const std::vector<search::bandwidth::Allocation>& all);

}  // namespace astra::tools::bandwidth
