#include "astra_core/engine/dependencies.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace astra {

Dependencies::Dependencies(std::uint32_t op_count, std::span<const Edge> edges,
                           std::vector<Loop> loops)
    : first_(op_count + 1),
      successors_(edges.size()),
      waits_(op_count),
      loops_{std::move(loops)},
      total_runs_{op_count} {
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

// The walk goes backwards, since a loop's `last` then comes before the loops inside it.
void Dependencies::nest_loops() {
  nests_.resize(loops_.size());
  loop_of_.resize(waits_.size());
  total_runs_ = 0;
  std::uint32_t unseen = size32(loops_);
  std::uint32_t loop = kNone;
  for (std::uint32_t op = size32(waits_); op-- > 0;) {
    while (loop != kNone && loops_[loop].first > op) loop = loop_around(loop);
    if (unseen > 0 && loops_[unseen - 1].last == op) {
      const std::int64_t times = loops_[--unseen].times;
      nests_[unseen] = loop == kNone ? Nest{kNone, 0, times}
                                     : Nest{loop, depth(loop) + 1, nests_[loop].runs * times};
      loop = unseen;
    }
    loop_of_[op] = loop;
    total_runs_ += runs(op);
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
  for (std::uint32_t op = 0; op < waits.size(); ++op) {
    if (waits[op] == 0) ready.push_back(op);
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
  for (const std::uint32_t op : ordered) left[op] = false;

  // Every operation that is left waits for another that is left, so a walk backwards ends up
  // circling.
  std::vector<std::uint32_t> blocker(left.size(), kNone);
  std::uint32_t start = 0;
  for (std::uint32_t op = 0; op < left.size(); ++op) {
    if (!left[op]) continue;
    start = op;
    for (const std::uint32_t next : successors(op)) blocker[next] = op;
  }
  for (std::size_t step = 0; step < left.size(); ++step) start = blocker[start];
  std::vector<std::uint32_t> cycle{start};
  while (blocker[cycle.back()] != start) cycle.push_back(blocker[cycle.back()]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace astra
