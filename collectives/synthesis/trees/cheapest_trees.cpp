#include "collectives/synthesis/trees/cheapest_trees.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "collectives/synthesis/trees/arborescence.hpp"

namespace astra::collectives::synthesis {

std::uint32_t CheapestTrees::way_between(std::uint32_t group, const PricedWays& ways,
                                         std::uint32_t from, std::uint32_t to) {
  if (const std::uint32_t known = ways.known(from, to); known != kNone) return known;
  std::vector<Way>& all = problem_.groups[group].ways;
  const auto [entry, is_new] = paths_[group].try_emplace(ways.path(from, to), size32(all));
  if (is_new) all.push_back(entry->first);
  return entry->second;
}

std::vector<WayTree> CheapestTrees::scatter(std::uint32_t group, const PricedWays& ways) {
  std::vector<WayTree> trees;
  for (const PairPaths& paths : paths_from_each(ways.costs())) {
    WayTree& tree = trees.emplace_back(group, paths.order.front());
    for (const std::uint32_t vertex : std::span{paths.order}.subspan(1)) {
      tree.outward.push_back(way_between(group, ways, paths.before[vertex], vertex));
    }
  }
  return trees;
}

std::vector<std::uint32_t> CheapestTrees::vertices_to_span(const TreeGroup& group,
                                                           const PricedWays& ways, bool inward) {
  std::vector<std::uint32_t> best = first_vertices(group.members);
  if (group.vertices() == group.members) return best;
  double least = kNoWay;
  const auto gains = [&](const std::vector<std::uint32_t>& vertices) {
    const Arborescences trees{ways.costs().among(vertices, inward), 0};
    work_ += static_cast<double>(vertices.size() * vertices.size()) / 2;
    if (!trees.exist()) return false;
    double cost = 0;
    for (std::uint32_t root = 0; root < group.members; ++root) {
      if (!has_root(problem_.kind) || root == problem_.root) cost += trees.least_cost(root);
    }
    if (cost >= least) return false;
    least = cost;
    best = vertices;
    return true;
  };
  gains(first_vertices(group.members));
  gains(first_vertices(group.vertices()));
  for (bool gained = true; std::exchange(gained, false);) {
    for (std::uint32_t hub = group.members; hub < group.vertices(); ++hub) {
      std::vector<std::uint32_t> vertices = best;
      if (std::erase(vertices, hub) == 0)
        vertices.insert(std::ranges::lower_bound(vertices, hub), hub);
      gained = gains(vertices) || gained;
    }
  }
  return best;
}

std::vector<WayTree> CheapestTrees::span_vertices(std::uint32_t group, const PricedWays& ways,
                                                  double slack) {
  const TreeGroup& own = problem_.groups[group];
  std::vector<WayTree> trees;
  for (std::uint32_t root = 0; root < own.members; ++root) {
    if (problem_.kind != CollectiveKind::broadcast || root == problem_.root) {
      trees.push_back({group, root});
    }
  }
  for (const bool inward : {true, false}) {
    if (!(inward ? problem_.sums() : problem_.spreads())) continue;
    const std::vector<std::uint32_t> vertices = vertices_to_span(own, ways, inward);
    const Arborescences cheapest{ways.costs().among(vertices, inward), slack};
    const PairTable latencies = ways.latencies().among(vertices, inward);
    for (WayTree& tree : trees) {
      std::vector<std::uint32_t>& edges = inward ? tree.inward : tree.outward;
      for (const auto& [parent, child] : cheapest.tree(tree.root, latencies)) {
        edges.push_back(way_between(group, ways, vertices[inward ? child : parent],
                                    vertices[inward ? parent : child]));
      }
      prune_switches(own, inward, edges);
    }
  }
  return trees;
}

double CheapestTrees::cost_of_best(std::span<const WayTree> trees,
                                   std::span<const double> prices) const {
  std::vector<double> costs;
  costs.reserve(trees.size());
  double sum = 0;
  for (const WayTree& tree : trees) {
    double& cost = costs.emplace_back();
    for_each_edge(problem_, tree,
                  [&](const Way& way, double times) { cost += times * cost_of(way, prices); });
    sum += cost;
  }
  return problem_.has_shares() ? sum / static_cast<double>(trees.size()) : std::ranges::min(costs);
}

CheapestTrees::Found CheapestTrees::find(std::span<const double> prices, bool free_paths,
                                         double scale) {
  constexpr double kTie = 1e-4;
  Found found;
  for (std::uint32_t group = 0; group < problem_.groups.size(); ++group) {
    const TreeGroup& own = problem_.groups[group];
    const PricedWays ways{problem_, own, prices, free_paths};
    const double slack = kTie * scale / own.members / static_cast<double>(problem_.groups.size());
    std::vector<WayTree> trees = problem_.kind == CollectiveKind::all_to_all
                                     ? scatter(group, ways)
                                     : span_vertices(group, ways, slack);
    found.cost += cost_of_best(trees, prices);
    std::ranges::move(trees, std::back_inserter(found.trees));
    work_ +=
        own.vertices() * ((4.0 * own.vertices()) + static_cast<double>(problem_.graph.arcs.size()));
  }
  return found;
}

}  // namespace astra::collectives::synthesis
