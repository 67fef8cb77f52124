#pragma once

#include <vector>

#include "search/cluster/branch_and_bound.hpp"

// The Pareto front: the best time that each sum of money buys, within the limits.

namespace astra::search::design {

/// A design that could gain less than this share on a cheaper one is not examined.
constexpr double kFrontTolerance = 0.02;

/// Searches at ever finer budgets, so that a front which is cut short is coarse but still spans all
/// costs. Returns false if the limit on work came first.
bool seek_front(BranchAndBound& searcher, double work_limit);

/// The front of the designs that have been simulated, from the cheapest up. It is empty without
/// prices.
[[nodiscard]] std::vector<const Candidate*> known_front(const Candidates& candidates,
                                                        const Goal& goal);

}  // namespace astra::search::design
