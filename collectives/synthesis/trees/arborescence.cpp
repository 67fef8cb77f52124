#include "collectives/synthesis/trees/arborescence.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>

#include "collectives/synthesis/strong_components.hpp"

namespace astra::collectives::synthesis {

Arborescences::Arborescences(PairTable costs, double slack)
    : sets_(costs.vertices), tight_(costs.vertices) {
  const std::uint32_t vertices = costs.vertices;
  std::vector<std::uint32_t> top(vertices);  // By vertex: the largest set that has it so far.
  std::iota(top.begin(), top.end(), 0U);
  std::uint32_t first_new = 0;
  while (std::ranges::count(top, top.front()) < vertices) {
    std::vector<double> least(sets_.size(), kNoWay);
    for (std::uint32_t to = 0; to < vertices; ++to) {
      for (std::uint32_t from = 0; top[to] >= first_new && from < vertices; ++from) {
        if (top[from] != top[to]) least[top[to]] = std::min(least[top[to]], costs.at(from, to));
      }
    }
    for (; first_new < sets_.size(); ++first_new) {
      exist_ = exist_ && least[first_new] != kNoWay;
      tolls_ += sets_[first_new].toll = least[first_new];
    }
    if (!exist_) return;
    for (std::uint32_t to = 0; to < vertices; ++to) {
      if (least[top[to]] == kNoWay) continue;
      for (std::uint32_t from = 0; from < vertices; ++from) costs.at(from, to) -= least[top[to]];
    }
    contract(costs, slack, top);
  }
}

// Every set has a tight arc into it, so some of those form a cycle.
void Arborescences::contract(const PairTable& reduced, double slack,
                             std::vector<std::uint32_t>& top) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> arcs;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> between_sets;
  for (std::uint32_t from = 0; from < reduced.vertices; ++from) {
    for (std::uint32_t to = 0; to < reduced.vertices; ++to) {
      if (top[from] == top[to] || reduced.at(from, to) > slack) continue;
      arcs.emplace_back(from, to);
      between_sets.emplace_back(top[from], top[to]);
    }
  }
  const std::vector<std::uint32_t> cycle_of = strong_components(sets_.size(), between_sets);
  std::vector<std::uint32_t> joined(sets_.size(), kNone);
  for (const auto& [from, to] : arcs) {
    if (cycle_of[top[from]] != cycle_of[top[to]]) continue;
    tight_[from].push_back({to, top[to]});
    std::uint32_t& set = joined[cycle_of[top[to]]];
    if (set == kNone) {
      set = size32(sets_);
      sets_.emplace_back();
    }
    sets_[top[to]].parent = set;
  }
  for (std::uint32_t& set : top) set = sets_[set].parent == kNone ? set : sets_[set].parent;
}

double Arborescences::least_cost(std::uint32_t root) const {
  double cost = tolls_;
  for (std::uint32_t set = root; set != kNone; set = sets_[set].parent) cost -= sets_[set].toll;
  return cost;
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> Arborescences::tree(
    std::uint32_t root, const PairTable& latencies) const {
  const std::uint32_t vertices = size32(tight_);
  // Of equal arcs, each root takes first those into the vertices that follow it, so that roots
  // differ.
  using Offer = std::tuple<double, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  std::vector<bool> is_entered(sets_.size());
  const auto enter = [&](std::uint32_t vertex, double latency, std::uint32_t depth) {
    for (std::uint32_t set = vertex; set != kNone && !is_entered[set]; set = sets_[set].parent) {
      is_entered[set] = true;
    }
    for (const auto& [to, enters] : tight_[vertex]) {
      if (is_entered[enters]) continue;
      offers.emplace(latency + latencies.at(vertex, to), depth + 1,
                     (to + vertices - root) % vertices, vertex, enters);
    }
  };
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  enter(root, 0, 0);
  while (edges.size() + 1 < vertices) {
    const auto [latency, depth, ahead, from, enters] = offers.top();
    offers.pop();
    if (is_entered[enters]) continue;
    edges.emplace_back(from, (root + ahead) % vertices);
    enter(edges.back().second, latency, depth);
  }
  return edges;
}

}  // namespace astra::collectives::synthesis
