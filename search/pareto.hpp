#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace astra::search {

struct Tradeoff {
  double cost = 0;
  double time = 0;
};

/// The indices of the designs that no other beats in one way and matches in the other, from the
/// cheapest up. Of equal designs, the first.
[[nodiscard]] std::vector<std::size_t> pareto_front(std::span<const Tradeoff> designs);

}  // namespace astra::search
