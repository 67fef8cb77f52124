#include "collectives/synthesis/trees/price_bound.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "collectives/synthesis/trees/arborescence.hpp"
#include "collectives/synthesis/trees/gossip_bound.hpp"

namespace astra::collectives::synthesis {
namespace {

/// Gives all the links between two vertices their mean price, which leaves the revenue as they are.
void price_both_ways_alike(const RateGraph& graph, std::vector<double>& prices) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<double, double>> sums;
  for (std::size_t link = 0; link < graph.arcs.size(); ++link) {
    const auto& [src, dst, rate] = graph.arcs[link];
    auto& [revenue, rates] = sums[std::minmax(src, dst)];
    revenue += prices[link] * rate;
    rates += rate;
  }
  for (std::size_t link = 0; link < graph.arcs.size(); ++link) {
    const auto [revenue, rates] = sums[std::minmax(graph.arcs[link].src, graph.arcs[link].dst)];
    prices[link] = revenue / rates;
  }
}

double least_cost(const TreeProblem& problem, TreeGroup group, std::span<const double> prices) {
  const RateGraph& graph = problem.graph;
  const std::uint32_t members = group.members;
  group.in_graph.resize(members);
  const bool has_graph = !graph.arcs.empty();
  if (has_graph && problem.kind != CollectiveKind::all_to_all) {
    for (std::uint32_t vertex = 0; vertex < graph.vertices(); ++vertex) {
      if (graph.reduces[vertex]) group.in_graph.push_back(vertex);
    }
  }
  if (group.vertices() > members && problem.kind != CollectiveKind::all_reduce) return 0;
  const PricedWays ways{problem, group, prices, has_graph};
  if (problem.kind == CollectiveKind::all_reduce)
    return least_for_all_reduce(ways.costs(), members);
  double sum = 0;
  if (problem.kind == CollectiveKind::all_to_all) {
    for (const PairPaths& paths : paths_from_each(ways.costs())) {
      sum = std::accumulate(paths.costs.begin(), paths.costs.end(), sum);
    }
    return sum / members;
  }
  const Arborescences trees{ways.costs().among(first_vertices(members), problem.sums()), 0};
  if (!problem.has_shares()) return trees.least_cost(problem.root);
  for (std::uint32_t root = 0; root < members; ++root) sum += trees.least_cost(root);
  return sum / members;
}

}  // namespace

double price_bound(const TreeProblem& problem, std::span<const double> prices) {
  std::vector<double> charged{prices.begin(), prices.end()};
  if (problem.kind == CollectiveKind::all_reduce) price_both_ways_alike(problem.graph, charged);
  const double revenue =
      std::inner_product(charged.begin(), charged.end(), problem.rates.begin(), 0.0);
  double cost = 0;
  for (const TreeGroup& group : problem.groups) {
    // Where there is a graph, its paths take in all the ways.
    cost += least_cost(
        problem, problem.graph.arcs.empty() ? group : TreeGroup{group.members, group.in_graph},
        charged);
  }
  return revenue > 0 ? cost / revenue : 0;
}

}  // namespace astra::collectives::synthesis
