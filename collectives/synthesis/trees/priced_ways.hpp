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

/// A number for each ordered pair of vertices.
struct PairTable {
  PairTable(std::uint32_t count, double value)
      : vertices{count}, cells(std::size_t{count} * count, value) {}

  [[nodiscard]] double& at(std::uint32_t from, std::uint32_t to) {
    return cells[(std::size_t{from} * vertices) + to];
  }
  [[nodiscard]] double at(std::uint32_t from, std::uint32_t to) const {
    return cells[(std::size_t{from} * vertices) + to];
  }
  /// The table for some of the vertices, numbered anew, and with each pair turned round if
  /// `reversed`.
  [[nodiscard]] PairTable among(std::span<const std::uint32_t> some, bool reversed) const;

  std::uint32_t vertices;
  std::vector<double> cells;
};

/// The numbers from 0 up to `count`, which is not among them.
[[nodiscard]] std::vector<std::uint32_t> first_vertices(std::uint32_t count);

/// The cheapest way between each two vertices of a group, at some prices.
class PricedWays {
 public:
  /// With `free_paths`, it also looks at every path through the graph that passes no member. One of
  /// the group's ways wins a tie. Keeps references to the first two.
  PricedWays(const TreeProblem& problem, const TreeGroup& group, std::span<const double> prices,
             bool free_paths);

  [[nodiscard]] const PairTable& costs() const { return costs_; }
  [[nodiscard]] const PairTable& latencies() const { return latencies_; }
  /// The cheapest way's number among the group's ways, or `kNone` if it is a path that is not one
  /// of them.
  [[nodiscard]] std::uint32_t known(std::uint32_t from, std::uint32_t to) const {
    return known_[(std::size_t{from} * group_.vertices()) + to];
  }
  [[nodiscard]] Way path(std::uint32_t from, std::uint32_t to) const;

 private:
  void add_paths(std::span<const double> prices);

  const TreeProblem& problem_;
  const TreeGroup& group_;
  PairTable costs_;
  PairTable latencies_;
  std::vector<std::uint32_t> known_;
  /// For each vertex of the group, the last link of its path to each vertex of the graph.
  std::vector<std::vector<std::uint32_t>> last_links_;
};

/// The cheapest paths from one vertex to all, over the table's pairs: each vertex's cost, and the
/// vertex before it. `order` has the vertices from the nearest.
struct PairPaths {
  std::vector<double> costs;
  std::vector<std::uint32_t> before;
  std::vector<std::uint32_t> order;
};

/// The cheapest paths from each vertex in turn.
[[nodiscard]] std::vector<PairPaths> paths_from_each(const PairTable& costs);

}  // namespace astra::collectives::synthesis
