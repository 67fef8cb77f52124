#include "collectives/synthesis/trees/growth.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

#include "collectives/synthesis/trees/priced_ways.hpp"

namespace astra::collectives::synthesis {
namespace {

/// The share of an edge's mean cost that a tree gives up to be one mean way less deep.
constexpr double kDepthPenalty = 0.1;

double price_at(double level) { return std::exp(std::clamp(level, -200.0, 200.0)); }

struct EdgeOffer {
  double key = 0;
  std::uint32_t way = 0;
  friend auto operator<=>(const EdgeOffer&, const EdgeOffer&) = default;
};

}  // namespace

TreeGrower::TreeGrower(const TreeProblem& problem)
    : problem_{problem}, fans_(problem.groups.size()) {}

void TreeGrower::set_prices(std::vector<double> levels, double steepness) {
  levels_ = std::move(levels);
  steepness_ = steepness;
  prices_.resize(levels_.size());
  std::ranges::transform(levels_, prices_.begin(), price_at);
  edge_cost_ = 0;
}

const TreeGrower::Fans& TreeGrower::fans_of(std::uint32_t group) {
  const TreeGroup& own = problem_.groups[group];
  Fans& fans = fans_[group];
  fans.out_of.resize(own.vertices());
  fans.into.resize(own.vertices());
  for (; fans.ways < own.ways.size(); ++fans.ways) {
    const Way& way = own.ways[fans.ways];
    fans.out_of[way.from].push_back(fans.ways);
    fans.into[way.to].push_back(fans.ways);
    fans.mean_latency += (way.latency - fans.mean_latency) / (fans.ways + 1);
  }
  return fans;
}

void TreeGrower::charge(const Way& way, double amount) {
  for (const auto& [link, share] : way.links) {
    levels_[link] += steepness_ * amount * share / problem_.rates[link];
    prices_[link] = price_at(levels_[link]);
  }
}

// Prim's method, on costs less the cheapest into each vertex: a directed tree gains nothing by
// reaching first a vertex that is cheap to reach anyway. An all-to-all pays for its whole paths, so
// it takes Dijkstra's. Prices only rise meanwhile, so an offer is priced anew when its turn comes.
std::vector<std::uint32_t> TreeGrower::grow_edges(std::uint32_t group, std::uint32_t root,
                                                  bool inward, double amount) {
  const TreeGroup& own = problem_.groups[group];
  const Fans& fans = fans_of(group);
  const bool scatters = problem_.kind == CollectiveKind::all_to_all;
  const auto parent_of = [&](const Way& way) { return inward ? way.to : way.from; };
  const auto child_of = [&](const Way& way) { return inward ? way.from : way.to; };
  std::vector<double> least(own.vertices(), scatters ? 0 : kNoWay);
  for (const Way& way : own.ways) {
    if (!scatters) least[child_of(way)] = std::min(least[child_of(way)], cost_of(way, prices_));
  }
  work_ += static_cast<double>(own.ways.size());

  const double penalty = kDepthPenalty * edge_cost_;
  const auto length_of = [&](const Way& way) {
    return penalty * (fans.mean_latency > 0 ? 0.2 + (0.8 * way.latency / fans.mean_latency) : 1);
  };
  std::vector<double> behind(own.vertices(), kNoWay);  // What a vertex's children inherit.
  std::vector<std::uint32_t> edge_into(own.vertices(), kNone);
  const auto key_of = [&](const Way& way) {
    ++work_;
    return behind[parent_of(way)] + length_of(way) + cost_of(way, prices_) - least[child_of(way)];
  };
  std::priority_queue<EdgeOffer, std::vector<EdgeOffer>, std::greater<>> offers;
  const auto join = [&](std::uint32_t vertex, double inherited) {
    behind[vertex] = inherited;
    for (const std::uint32_t way : (inward ? fans.into : fans.out_of)[vertex]) {
      if (behind[child_of(own.ways[way])] == kNoWay) offers.push({key_of(own.ways[way]), way});
    }
  };

  std::vector<std::uint32_t> edges;
  double cost = 0;
  join(root, 0);
  for (std::uint32_t left = own.members - 1; left > 0;) {
    const std::uint32_t index = offers.top().way;
    const Way& way = own.ways[index];
    offers.pop();
    if (behind[child_of(way)] != kNoWay) continue;
    const double key = key_of(way);
    if (!offers.empty() && key > offers.top().key) {
      offers.push({key, index});
      continue;
    }
    edges.push_back(edge_into[child_of(way)] = index);
    left -= child_of(way) < own.members ? 1U : 0U;
    cost += cost_of(way, prices_);
    charge(way, amount);
    for (std::uint32_t vertex = way.from; scatters && vertex != root;) {
      const Way& before = own.ways[edge_into[vertex]];
      charge(before, amount);
      vertex = before.from;
    }
    join(child_of(way), scatters ? key : behind[parent_of(way)] + length_of(way));
  }
  edge_cost_ = cost / static_cast<double>(edges.size());

  if (own.vertices() == own.members) return edges;
  for (const std::uint32_t way : edges) charge(own.ways[way], -amount);
  prune_switches(own, inward, edges);
  for (const std::uint32_t way : edges) charge(own.ways[way], amount);
  return edges;
}

WayTree TreeGrower::grow(std::uint32_t group, std::uint32_t root, double amount) {
  if (edge_cost_ == 0) {  // A trial tree gives the unit.
    static_cast<void>(grow_edges(group, root, problem_.sums(), 0));
  }
  WayTree tree{group, root};
  if (problem_.sums()) tree.inward = grow_edges(group, root, true, amount);
  if (problem_.spreads()) tree.outward = grow_edges(group, root, false, amount);
  return tree;
}

void TreeGrower::remove(const WeightedTree& grown) {
  for_each_edge(problem_, grown.tree,
                [&](const Way& way, double times) { charge(way, -times * grown.amount); });
}

}  // namespace astra::collectives::synthesis
