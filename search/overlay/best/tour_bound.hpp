#pragma once

#include "search/overlay/square.hpp"

namespace astra::search::overlay {

/// Held and Karp's lower bound on the weight of a tour, for three or more silos with symmetric
/// weights.
[[nodiscard]] double tour_bound(const Matrix& weights);

/// The weight of the heaviest edge of a minimum spanning tree. Some cut has no lighter edge across
/// it.
[[nodiscard]] double widest_cut(const Matrix& weights);

}  // namespace astra::search::overlay
