#pragma once

#include "astra_core/parallel.hpp"
#include "search/bandwidth/design.hpp"

namespace astra::search::bandwidth {

/// The answer for one budget.
struct Allocation {
  std::optional<Quantity> budget;
  std::vector<Constraint> constraints;
  Design optimum;  ///< Of the formula, with the plans of the best design.
  double gap = 0;  ///< Proven for that.
  Design equal;    ///< The same total in even shares.
  std::optional<Design> given;
  /// The formula's optimum with the plans of the cluster as given, if others turned out better.
  std::optional<Design> fixed_plan;
  /// Simulated, it is no worse than any allowed one of the others, but for `kFlat`.
  std::optional<Design> refined;
  std::size_t simulations = 0;
  std::size_t plan_searches = 0;  ///< Beside the first.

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

}  // namespace astra::search::bandwidth
