#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace astra::search {

/// The cost and the time of one design.
struct Tradeoff {
  double cost = 0;
  double time = 0;
};

/// The indices of the Pareto-optimal designs, from the cheapest up: those for which no other is as
/// good in both figures and better in one. Of equal designs, the first is kept.
[[nodiscard]] std::vector<std::size_t> pareto_front(std::span<const Tradeoff> designs);

}  // namespace astra::search
