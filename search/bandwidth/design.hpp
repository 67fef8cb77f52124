#pragma once

#include <memory>
#include <numeric>
#include <optional>

#include "search/bandwidth/study.hpp"

namespace astra::search::bandwidth {

/// A split of bandwidth, with its time and its cost. Times are the weighted sum over the workloads.
struct Design {
  std::shared_ptr<const Study> study;  ///< Holds the plans with which the split is timed.
  Split split;
  double formula_ns = 0;
  std::optional<double> simulated_ns;
  std::optional<double> dollars;
  bool allowed = true;  ///< Whether the split meets the constraints.

  [[nodiscard]] double nanoseconds() const { return simulated_ns.value_or(formula_ns); }
  [[nodiscard]] double score() const { return study->problem.score(split, nanoseconds()); }
  [[nodiscard]] double total() const { return std::accumulate(split.begin(), split.end(), 0.0); }
  [[nodiscard]] double speedup_over(const Design& other) const {
    return other.nanoseconds() / nanoseconds();
  }
  /// The ratio of this design's performance per cost to the other's, or nothing without prices.
  [[nodiscard]] std::optional<double> gain_over(const Design& other) const {
    if (dollars.value_or(0) == 0) return std::nullopt;
    return speedup_over(other) * *other.dollars / *dollars;
  }
};

}  // namespace astra::search::bandwidth
