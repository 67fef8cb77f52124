#pragma once

#include <span>

#include "collectives/synthesis/trees/problem.hpp"

namespace astra::collectives::synthesis {

/// Seconds for each byte of the buffer that no algorithm can beat on the problem's links, by
/// duality. Put any prices on the links: in a time T the network sells at most T times the sum of
/// price times rate, and the collective must buy at least its cheapest paths or trees. It is zero
/// where switches that copy could beat it, for which there is the cut.
[[nodiscard]] double price_bound(const TreeProblem& problem, std::span<const double> prices);

}  // namespace astra::collectives::synthesis
