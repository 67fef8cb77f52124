#pragma once

#include "search/bandwidth/problem/problem.hpp"

namespace astra::search::bandwidth {

/// The split that minimises a problem's formula.
struct Optimum {
  Split split;
  double gap = 1;  ///< Proven: no split within the constraints is better by more than this share.
};

/// Solves the problem. Bandwidth that speeds nothing up is not bought. If the constraints force it,
/// it goes where it costs least, or else as near to the reference split as it can. Throws an
/// InputError that says why if there is no optimum.
[[nodiscard]] Optimum solve(const Problem& problem);

}  // namespace astra::search::bandwidth
