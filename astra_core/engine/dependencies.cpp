#include "astra_core/engine/dependencies.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace astra {

Dependencies::Dependencies(std::uint32_t node_count, std::span<const Edge> edges,
                           std::vector<Loop> loops)
    : first_(node_count + 1),
      successors_(edges.size()),
      waits_(node_count),
      loops_{std::move(loops)},
      total_runs_{node_count} {
  for (const Edge& edge : edges) {
    ++first_[edge.before];
    ++waits_[edge.after];
    leads_forwards_ = leads_forwards_ && edge.before < edge.after;
  }
  std::inclusive_scan(first_.begin(), first_.end(), first_.begin());
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    successors_[--first_[edge->before]] = edge->after;
  }
  if (loops_.empty()) return;
  nest_loops();
  for (const auto& [before, after] : edges) {
    std::uint32_t rounds = 1;
    for (std::uint32_t loop = loop_of_[before]; loop != kNone && loops_[loop].last < after;
         loop = loop_around(loop)) {
      if (loops_[loop].last != before) rounds *= loops_[loop].times;
    }
    waits_[after] += rounds - 1;
  }
}

// From the end, a loop comes before those that it holds.
void Dependencies::nest_loops() {
  nests_.resize(loops_.size());
  loop_of_.resize(waits_.size());
  total_runs_ = 0;
  std::uint32_t unseen = size32(loops_);
  std::uint32_t loop = kNone;
  for (std::uint32_t node = size32(waits_); node-- > 0;) {
    while (loop != kNone && loops_[loop].first > node) loop = loop_around(loop);
    if (unseen > 0 && loops_[unseen - 1].last == node) {
      const std::int64_t times = loops_[--unseen].times;
      nests_[unseen] = loop == kNone ? Nest{kNone, 0, times}
                                     : Nest{loop, depth(loop) + 1, nests_[loop].runs * times};
      loop = unseen;
    }
    loop_of_[node] = loop;
    total_runs_ += runs(node);
  }
}

std::vector<std::uint32_t> Dependencies::order() const {
  std::vector<std::uint32_t> ready;
  if (leads_forwards_) {
    ready.resize(waits_.size());
    std::iota(ready.begin(), ready.end(), 0U);
    return ready;
  }
  std::vector<std::uint32_t> waits = waits_;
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
  if (leads_forwards_) return {};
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
