#pragma once

#include "search/bandwidth/problem/problem.hpp"

namespace astra::search::bandwidth {

/// A region as an interior-point method needs it.
struct Interior {
  std::vector<double> point;  ///< Off every limit that it can be off. A 0 is 0 all over the region.
  std::vector<Row> rows;      ///< Inequalities that have room, and independent equalities.
};

/// Of the x >= 0 that meet the rows, of which there must be one.
[[nodiscard]] Interior find_interior(std::size_t size, std::span<const Row> rows);

}  // namespace astra::search::bandwidth
