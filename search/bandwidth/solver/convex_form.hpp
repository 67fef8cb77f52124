#pragma once

#include "search/bandwidth/problem/problem.hpp"

namespace astra::search::bandwidth {

/// Both objectives as one convex problem (Charnes and Cooper). A point is z = (y, s) >= 0 and
/// stands for the split `unit` y / s. The formula's bytes are divided by `unit` y and its compute
/// by s, which gives time / s. The last row fixes the scale of z: s = 1, or else s x cost is
/// constant, which makes that value a multiple of time x cost.
struct ConvexForm {
  explicit ConvexForm(const Problem& source);

  const Problem& problem;
  double unit = 1;        ///< A typical bandwidth of the constraints, by which y is scaled.
  std::vector<Row> rows;  ///< One for each constraint, with a limit of 0; then the scale.

  [[nodiscard]] std::uint32_t size() const { return problem.size() + 1; }
  /// Whether the value depends on this coordinate.
  [[nodiscard]] bool matters(std::uint32_t coordinate) const;
  /// The bandwidths `unit` y of a point, before they are divided by s.
  [[nodiscard]] Split rates(std::span<const double> point) const;
  [[nodiscard]] double value(std::span<const double> point) const {
    return problem.time.at(rates(point), point.back());
  }
  [[nodiscard]] Split split_at(std::span<const double> point) const;
  [[nodiscard]] std::vector<double> point_at(std::span<const double> split) const;

  /// The constraints on split / `unit`.
  [[nodiscard]] std::vector<Row> split_rows() const;
};

/// A vector with 1 at one place, and 0 elsewhere.
[[nodiscard]] std::vector<double> unit_vector(std::size_t size, std::size_t place);

}  // namespace astra::search::bandwidth
