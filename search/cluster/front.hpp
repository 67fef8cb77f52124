#pragma once

#include <vector>

#include "search/cluster/race.hpp"

// The best time that each sum of money buys, within the limits.

namespace astra::search::design {

/// A design that could gain less than this share on a cheaper one is not looked at.
constexpr double kFrontTolerance = 0.02;

/// Searches at ever finer budgets, so that a front which is cut short is coarse, and still spans
/// all costs. Gives false if the limit on work came first.
bool seek_front(Race& race, double work_limit);

/// Of the designs that have been simulated, from the cheapest up. It is empty without prices.
[[nodiscard]] std::vector<const Candidate*> known_front(const Candidates& field, const Goal& goal);

}  // namespace astra::search::design
