#include "astra_core/engine/dependencies.hpp"

#include <algorithm>
#include <numeric>

namespace astra {

Dependencies::Dependencies(std::uint32_t node_count, std::span<const Edge> edges)
    : first_(node_count + 1), successors_(edges.size()), waits_(node_count) {
  for (const Edge& edge : edges) {
    ++first_[edge.before];
    ++waits_[edge.after];
  }
  std::inclusive_scan(first_.begin(), first_.end(), first_.begin());
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    successors_[--first_[edge->before]] = edge->after;
  }
}

std::vector<std::uint32_t> Dependencies::order() const {
  std::vector<std::uint32_t> waits = waits_;
  std::vector<std::uint32_t> ready;
  for (std::uint32_t node = 0; node < waits.size(); ++node) {
    if (waits[node] == 0) ready.push_back(node);
  }
  for (std::size_t done = 0; done < ready.size(); ++done) {
    for (const std::uint32_t next : successors(ready[done])) {
      if (--waits[next] == 0) ready.push_back(next);
    }
  }
  return ready;
}

std::vector<std::uint32_t> Dependencies::find_cycle() const {
  const std::vector<std::uint32_t> ordered = order();
  if (ordered.size() == waits_.size()) return {};
  std::vector<bool> left(waits_.size(), true);
  for (const std::uint32_t node : ordered) left[node] = false;

  // Every node that is left waits for another that is left, so a walk backwards ends up circling.
  std::vector<std::uint32_t> blocker(left.size(), kNone);
  std::uint32_t start = 0;
  for (std::uint32_t node = 0; node < left.size(); ++node) {
    if (!left[node]) continue;
    start = node;
    for (const std::uint32_t next : successors(node)) blocker[next] = node;
  }
  for (std::size_t step = 0; step < left.size(); ++step) start = blocker[start];
  std::vector<std::uint32_t> cycle{start};
  while (blocker[cycle.back()] != start) cycle.push_back(blocker[cycle.back()]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace astra
