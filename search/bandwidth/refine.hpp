#pragma once

#include <functional>

#include "astra_core/parallel.hpp"
#include "search/bandwidth/problem/problem.hpp"

// A derivative-free search for a better split, whose time comes from simulation.

namespace astra::search::bandwidth {

/// Splits whose objective is within this share of the best are equally good.
constexpr double kFlat = 1e-4;

/// Returns the nanoseconds at a split. It is called on several threads at once.
using SplitTimer = std::function<double(const Split&)>;

/// A split that has been timed.
struct Trial {
  Split split;
  double nanoseconds = 0;
};

/// When a pattern search stops, and which moves it tries.
struct SearchLimits {
  std::size_t most_trials = 0;
  double finest_step = 0;        ///< As a share of a bandwidth.
  std::size_t random_moves = 0;  ///< How many random moves to add at each step size.
  std::uint64_t seed = 1;
  unsigned threads = 1;  ///< The number of threads changes no result.
};

/// The best split of a pattern search, and how many splits it timed.
struct Refinement {
  Trial best;
  std::size_t trials = 0;
};

/// A pattern search on the problem's objective, with `measure` for its time. It starts from a split
/// that meets the constraints, stays within them, and ends no worse.
[[nodiscard]] Refinement refine(const Problem& problem, Trial start, const SplitTimer& measure,
                                const SearchLimits& limits, const OnProgress& progress);

/// Searches the splits that are as good as `best`, to within `kFlat`, for the cheapest. Of those
/// that cost the same, it takes the nearest to the problem's reference split.
[[nodiscard]] Refinement flatten(const Problem& problem, Trial best, const SplitTimer& measure,
                                 SearchLimits limits, const OnProgress& progress);

}  // namespace astra::search::bandwidth
