#pragma once

#include "search/overlay/square.hpp"

namespace astra::search::overlay {

/// Held and Karp's lower bound on the weight of a tour, under symmetric weights on three or more.
[[nodiscard]] double tour_bound(const Matrix& weights);

/// The heaviest pair of a minimum spanning tree. Some cut has no lighter pair across it.
[[nodiscard]] double widest_cut(const Matrix& weights);

}  // namespace astra::search::overlay
