#pragma once

#include "search/bandwidth/problem/problem.hpp"

namespace astra::search::bandwidth {

/// A feasible region, in the form that an interior-point method needs.
struct Interior {
  /// A point of the relative interior. A coordinate that is 0 here is 0 in the whole region.
  std::vector<double> point;
  std::vector<Row> rows;  ///< Inequalities that have room, and independent equalities.
};

/// The interior of the x >= 0 that meet the rows. At least one x must do so.
[[nodiscard]] Interior find_interior(std::size_t size, std::span<const Row> rows);

}  // namespace astra::search::bandwidth
