#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "search/bandwidth/problem/problem.hpp"
#include "search/bandwidth/problem/quantity.hpp"

namespace astra::search::bandwidth {

/// What to tell a user who needs prices and has none.
constexpr std::string_view kHowToPrice = "add --cost-model FILE, or prices to the cluster file";

/// Parses --constraint. Each text holds comparisons of linear expressions, separated by ";". They
/// may name the problem's dimensions, `total`, `cost` and `budget`. A budget that no comparison
/// names becomes the total bandwidth, or the limit on cost.
[[nodiscard]] std::vector<Constraint> parse_constraints(std::span<const std::string> texts,
                                                        const Problem& problem,
                                                        std::optional<Quantity> budget);

}  // namespace astra::search::bandwidth
