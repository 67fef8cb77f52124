#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "collectives/synthesis/trees/problem.hpp"

namespace astra::collectives::synthesis {

constexpr double kNoWay = std::numeric_limits<double>::infinity();

/// What a byte pays along a way. Prices are by link.
[[nodiscard]] inline double cost_of(const Way& way, std::span<const double> prices) {
  double cost = 0;
  for (const auto& [link, share] : way.links) cost += share * prices[link];
  return cost;
}

/// A number for each ordered pair of nodes.
struct PairTable {
  PairTable(std::uint32_t count, double value)
      : nodes{count}, cells(std::size_t{count} * count, value) {}

  [[nodiscard]] double& at(std::uint32_t from, std::uint32_t to) {
    return cells[(std::size_t{from} * nodes) + to];
  }
  [[nodiscard]] double at(std::uint32_t from, std::uint32_t to) const {
    return cells[(std::size_t{from} * nodes) + to];
  }
  /// For some of the nodes, numbered anew, and with each pair turned round if `reversed`.
  [[nodiscard]] PairTable among(std::span<const std::uint32_t> some, bool reversed) const;

  std::uint32_t nodes;
  std::vector<double> cells;
};

[[nodiscard]] std::vector<std::uint32_t> first_nodes(std::uint32_t count);

/// The cheapest way between each two nodes of a group, at some prices.
class PricedWays {
 public:
  /// With `free_paths`, it also looks at every path through the graph that passes no member. One of
  /// the group's ways wins a tie. Keeps references to the first two.
  PricedWays(const TreeProblem& problem, const TreeGroup& group, std::span<const double> prices,
             bool free_paths);

  [[nodiscard]] const PairTable& costs() const { return costs_; }
  [[nodiscard]] const PairTable& latencies() const { return latencies_; }
  /// Its number among the group's ways, or none if it is a path that is not one of them.
  [[nodiscard]] std::uint32_t known(std::uint32_t from, std::uint32_t to) const {
    return known_[(std::size_t{from} * group_.nodes()) + to];
  }
  [[nodiscard]] Way path(std::uint32_t from, std::uint32_t to) const;

 private:
  void add_paths(std::span<const double> prices);

  const TreeProblem& problem_;
  const TreeGroup& group_;
  PairTable costs_;
  PairTable latencies_;
  std::vector<std::uint32_t> known_;
  std::vector<std::vector<std::uint32_t>> last_links_;  ///< By node, and vertex on its paths.
};

/// The cheapest paths from one node to all, over the table's pairs: each node's cost, and the node
/// before it. `order` has the nodes from the nearest.
struct PairPaths {
  std::vector<double> costs;
  std::vector<std::uint32_t> before;
  std::vector<std::uint32_t> order;
};

/// By source.
[[nodiscard]] std::vector<PairPaths> paths_from_each(const PairTable& costs);

}  // namespace astra::collectives::synthesis
