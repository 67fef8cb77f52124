#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "search/bandwidth/design.hpp"

// The split and the plans together. Each is the best for the other: a plan that sends little over
// one dimension leaves it little bandwidth, and with little bandwidth another plan may be better.

namespace astra::search::bandwidth {

/// A study's problem under some constraints, and the optimum of its formula.
struct Formulation {
  /// Throws an InputError that says why if there is no optimum.
  Formulation(std::shared_ptr<const Study> source, std::span<const Constraint> constraints);

  /// The design at a split, timed by the formula alone.
  [[nodiscard]] Design design_at(const Split& split) const;

  std::shared_ptr<const Study> study;
  Problem problem;
  Design optimum;
  double gap = 0;  ///< The proven optimality gap of `optimum`.
};

/// The best split and plans that were found, and the designs from which the search started.
struct JointOptimum {
  Design best;
  Design optimum;  ///< The formula's optimum, with the plans of `best`.
  double gap = 0;
  Design first_optimum;       ///< The formula's optimum, with the study's first plans.
  std::vector<Design> seeds;  ///< The seeds, each with the best plans that were found for it.
  std::size_t simulations = 0;
  std::size_t plan_searches = 0;
  Warnings warnings;  ///< The warnings of one simulation.
};

/// Simulates the formula's optimum and the `seeds`, and refines the best of them. It then searches
/// for plans at that split and at each seed, and repeats all this for any new plans. On a flat
/// optimum it ends at the cheapest split, or else at the nearest to the study's own.
[[nodiscard]] JointOptimum optimize_jointly(const Formulation& first, std::span<const Split> seeds,
                                            const OnProgress& progress);

}  // namespace astra::search::bandwidth
