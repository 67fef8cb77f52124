#pragma once

#include <vector>

#include "astra_core/effort.hpp"
#include "collectives/synthesis/trees/problem.hpp"

namespace astra::collectives::synthesis {

/// Trees that carry a collective. Times are seconds for each byte of the buffer.
struct TreePacking {
  TreeProblem problem;  ///< The problem, with the paths that the search has added to its ways.
  std::vector<WeightedTree> trees;
  double time = 0;   ///< The time of the busiest link.
  double bound = 0;  ///< A lower bound on any algorithm that keeps to the problem's links.
};

/// The cut bound of the group for which it is tightest. It is zero if there is a shared uplink.
[[nodiscard]] double tightest_cut(const TreeProblem& problem, Effort effort);

/// Seeks the trees that leave the busiest link the least to carry, until they are within 0.1% of
/// the bound or the effort is spent. `bound` is one that is already known, such as a cut's.
[[nodiscard]] TreePacking pack_forest(TreeProblem problem, double bound, Effort effort);

}  // namespace astra::collectives::synthesis
