#pragma once

#include <functional>

#include "astra_core/parallel.hpp"
#include "search/bandwidth/problem/problem.hpp"

// A search for a better split, by a measure that has no formula.

namespace astra::search::bandwidth {

/// Splits whose objective is within this share of the best are equally good.
constexpr double kFlat = 1e-4;

/// Gives the nanoseconds at a split. It runs on any thread.
using SplitTimer = std::function<double(const Split&)>;

struct Trial {
  Split split;
  double nanoseconds = 0;
};

struct SearchLimits {
  std::size_t most_trials = 0;
  double finest_step = 0;        ///< As a share of a bandwidth.
  std::size_t random_moves = 0;  ///< At each step size, beside the regular ones.
  std::uint64_t seed = 1;
  unsigned threads = 1;  ///< It changes no result.
};

struct Refinement {
  Trial best;
  std::size_t trials = 0;
};

/// A pattern search on the problem's objective, with `measure` for its time. It starts from a split
/// that meets the constraints, stays within them, and ends no worse.
[[nodiscard]] Refinement refine(const Problem& problem, Trial start, const SplitTimer& measure,
                                const SearchLimits& limits, const OnProgress& progress);

/// The same search among the splits that are as good as `best`, for the cheapest; and among those
/// that cost the same, for the nearest to the problem's home.
[[nodiscard]] Refinement flatten(const Problem& problem, Trial best, const SplitTimer& measure,
                                 SearchLimits limits, const OnProgress& progress);

}  // namespace astra::search::bandwidth
