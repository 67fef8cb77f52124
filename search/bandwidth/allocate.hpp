#pragma once

#include "astra_core/parallel.hpp"
#include "search/bandwidth/study.hpp"

namespace astra::bandwidth {

/// A split, and what it gives. Times are the weighted sum over the workloads.
struct Design {
  Split split;
  double formula_ns = 0;
  std::optional<double> simulated_ns;
  std::optional<double> dollars;
  bool allowed = true;  ///< By the constraints.

  [[nodiscard]] double nanoseconds() const { return simulated_ns.value_or(formula_ns); }
  [[nodiscard]] double total() const { return std::accumulate(split.begin(), split.end(), 0.0); }
  [[nodiscard]] double speedup_over(const Design& other) const {
    return other.nanoseconds() / nanoseconds();
  }
  /// In performance per cost; nothing without prices.
  [[nodiscard]] std::optional<double> gain_over(const Design& other) const {
    if (dollars.value_or(0) == 0) return std::nullopt;
    return speedup_over(other) * *other.dollars / *dollars;
  }
};

/// The answer for one budget.
struct Allocation {
  std::optional<Quantity> budget;
  std::vector<Constraint> constraints;
  Design optimum;  ///< Of the formula.
  double gap = 0;  ///< Proven for that.
  Design equal;    ///< The same total in even shares.
  std::optional<Design> given;
  std::optional<Design> refined;  ///< Simulated, it is no worse than any allowed one of the others.
  std::size_t simulations = 0;

  [[nodiscard]] const Design& best() const { return refined ? *refined : optimum; }
};

/// One for each budget, or just one. In a range, a budget that has no optimum is left out with a
/// warning, unless that leaves none.
[[nodiscard]] std::vector<Allocation> allocate(const Study& study, const OnProgress& progress,
                                               Warnings& warnings);

/// One kind of a workload's communication, by the formula.
struct PhaseLimit {
  std::string workload;
  std::string_view name;
  double nanoseconds = 0;               ///< Whether hidden or not.
  std::vector<double> bytes;            ///< By dimension.
  std::vector<std::size_t> limited_by;  ///< The dimensions that pace most of it.
};

/// Where ranks differ, those of the slowest.
[[nodiscard]] std::vector<PhaseLimit> phase_limits(const Study& study, const Split& split);

}  // namespace astra::bandwidth
