#pragma once

#include "astra_core/parallel.hpp"
#include "search/bandwidth/design.hpp"

namespace astra::search::bandwidth {

/// The best split of bandwidth for one budget, and the splits with which it is compared.
struct Allocation {
  std::optional<Quantity> budget;
  std::vector<Constraint> constraints;
  Design optimum;  ///< The formula's optimum, with the plans of the best design.
  double gap = 0;  ///< The proven optimality gap of `optimum`.
  Design equal;    ///< The same total in even shares.
  /// The cluster's own split, if its file has bandwidths.
  std::optional<Design> given;
  /// The formula's optimum with the plans of the cluster as given, if others turned out better.
  std::optional<Design> fixed_plan;
  /// The result of refinement. Its simulated score is within `kFlat` of that of any other allowed
  /// design here, or better.
  std::optional<Design> refined;
  std::size_t simulations = 0;
  std::size_t plan_searches = 0;  ///< The searches for plans after the first.

  [[nodiscard]] const Design& best() const { return refined ? *refined : optimum; }
};

/// Solves the study for each of its budgets, or once if it has none. In a range, a budget that has
/// no optimum is omitted with a warning, unless that leaves none.
[[nodiscard]] std::vector<Allocation> allocate(const Study& study, const OnProgress& progress,
                                               Warnings& warnings);

/// One kind of a workload's communication, by the formula.
struct PhaseLimit {
  std::string workload;
  std::string_view name;
  double nanoseconds = 0;               ///< Its time, whether or not compute hides it.
  std::vector<double> bytes;            ///< By dimension.
  std::vector<std::size_t> limited_by;  ///< The dimensions that pace most of it.
};

/// What limits each kind of communication at this split. Where ranks differ, the slowest count.
[[nodiscard]] std::vector<PhaseLimit> phase_limits(const Study& study, const Split& split);

}  // namespace astra::search::bandwidth
