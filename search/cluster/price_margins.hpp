#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/cluster/race.hpp"

// How far one price may move, with all others held, before the winner changes.

namespace astra::search::design {

/// A price is looked at from nothing up to this many times what it is.
constexpr double kHighestPriceFactor = 10;

struct PriceChange {
  double factor = 1;  ///< Multiplies the price.
  /// The design that then wins, or may. It is null if the winner is simply over the budget.
  const Candidate* challenger = nullptr;
  /// If it is not, bounds show only that the winner holds so far.
  bool is_certain = false;
};

struct PriceMargin {
  std::size_t part = 0;  ///< As in `Bill::by_part`.
  // Without one, the winner holds all the way.
  std::optional<PriceChange> fall;
  std::optional<PriceChange> rise;
};

/// Examines the designs whose bounds leave a margin uncertain.
void seek_margins(Race& race, const Candidate& winner, double work_limit);

/// For each part that has a price. It is empty if prices have no say in the winner.
[[nodiscard]] std::vector<PriceMargin> known_margins(const Candidates& field, const Goal& goal,
                                                     const Candidate& winner);

}  // namespace astra::search::design
