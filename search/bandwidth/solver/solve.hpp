#pragma once

#include "search/bandwidth/problem/problem.hpp"

namespace astra::search::bandwidth {

struct Optimum {
  Split split;
  double gap = 1;  ///< Proven: no split within the constraints is better by more than this share.
};

/// Bandwidth that speeds nothing up is left out, or put where it costs least, or else as near
/// to the problem's home as it can be. Throws an InputError that says why if there is no optimum.
[[nodiscard]] Optimum solve(const Problem& problem);

}  // namespace astra::search::bandwidth
