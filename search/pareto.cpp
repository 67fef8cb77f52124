#include "search/pareto.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace astra::search {

std::vector<std::size_t> pareto_front(std::span<const Tradeoff> designs) {
  std::vector<std::size_t> order(designs.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tuple{designs[index].cost, designs[index].time, index};
  });
  std::vector<std::size_t> front;
  for (const std::size_t index : order) {
    if (front.empty() || designs[index].time < designs[front.back()].time) front.push_back(index);
  }
  return front;
}

}  // namespace astra::search
