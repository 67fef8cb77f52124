#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/cluster/branch_and_bound.hpp"

// How far one price may move, with all others held, before the winner changes.

namespace astra::search::design {

/// A price is scanned from zero up to this multiple of its value.
constexpr double kHighestPriceFactor = 10;

/// The nearest price, in one direction, at which the winner changes.
struct PriceChange {
  double factor = 1;  ///< Multiplies the price.
  /// The design that wins or may win at that price. It is null if the winner just goes over the
  /// budget.
  const Candidate* challenger = nullptr;
  /// Whether the change is proved. If not, bounds show only that the winner holds up to this price.
  bool is_certain = false;
};

/// How far the price of one kind of part may fall and rise.
struct PriceMargin {
  std::size_t part = 0;  ///< As in `Bill::by_part`.
  // Each is empty if the winner holds over the whole scan.
  std::optional<PriceChange> fall;
  std::optional<PriceChange> rise;
};

/// Examines the designs whose bounds leave a margin uncertain.
void seek_margins(BranchAndBound& searcher, const Candidate& winner, double work_limit);

/// The margin of each part that has a price. There are none if prices do not affect the winner.
[[nodiscard]] std::vector<PriceMargin> known_margins(const Candidates& candidates, const Goal& goal,
                                                     const Candidate& winner);

}  // namespace astra::search::design
