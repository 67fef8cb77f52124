#pragma once

#include <algorithm>
#include <numeric>
#include <tuple>

#include "search/overlay/network.hpp"
#include "search/overlay/square.hpp"

namespace astra::search::overlay {

/// The weight of each pair of silos, and for each silo the others from the nearest to the farthest.
struct Neighbourhood {
  Matrix weights;
  Square<Silo> nearest;  ///< The last of a row is the silo itself.

  explicit Neighbourhood(Matrix pair_weights)
      : weights{std::move(pair_weights)}, nearest{weights.side()} {
    for (Silo silo = 0; silo < size(); ++silo) {
      const std::span row{nearest[silo], size()};
      std::iota(row.begin(), row.end(), 0);
      std::ranges::sort(row, {}, [&](Silo other) {
        return std::tuple{other == silo, weights[silo][other], other};
      });
    }
  }

  [[nodiscard]] Silo size() const { return weights.side(); }
};

}  // namespace astra::search::overlay
