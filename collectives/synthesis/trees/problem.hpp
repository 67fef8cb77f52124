#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "collectives/synthesis/trees/link_chart.hpp"

// Packing trees into a network, as a problem in numbers. Times are in seconds, and amounts are
// shares of one member's buffer, so that a solution serves every size.

namespace astra::collectives::synthesis {

/// A link, with the share of a way's bytes that cross it.
struct LinkShare {
  std::uint32_t link = 0;
  double share = 1;
  friend auto operator<=>(const LinkShare&, const LinkShare&) = default;
};

/// A way is a route or a single path from one vertex of a group to another. It can be an edge of a
/// tree.
struct Way {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::vector<LinkShare> links;
  double latency = 0;
  bool pinned = false;  ///< It is one path through the graph, and not the network's own route.
  friend auto operator<=>(const Way&, const Way&) = default;
};

/// A group's vertices are its members, and then the switches that may sum and copy for it.
struct TreeGroup {
  std::uint32_t members = 0;
  std::vector<std::uint32_t> in_graph;  ///< Each vertex's number in `TreeProblem::graph`.
  std::vector<Way> ways;                ///< The ways, which join every member to every other.
  friend bool operator==(const TreeGroup&, const TreeGroup&) = default;

  [[nodiscard]] std::uint32_t vertices() const { return size32(in_graph); }
};

/// Groups that run one kind of collective at the same time. Links and vertices are numbered as they
/// are met, so that copies of one part of a network pose equal problems.
struct TreeProblem {
  CollectiveKind kind = CollectiveKind::all_gather;
  std::uint32_t root = 0;  ///< The root, if it is a broadcast.
  std::vector<TreeGroup> groups;
  std::vector<double> rates;      ///< By link.
  std::vector<double> latencies;  ///< By link.
  RateGraph graph;    ///< Arc i is link i. The graph has no arcs if there is a shared uplink.
  bool pins = false;  ///< An edge may take any path through the graph.
  friend bool operator==(const TreeProblem&, const TreeProblem&) = default;

  /// Whether a tree sums towards its root, and whether it sends from it.
  [[nodiscard]] bool sums() const {
    return kind == CollectiveKind::reduce_scatter || kind == CollectiveKind::all_reduce;
  }
  [[nodiscard]] bool spreads() const { return kind != CollectiveKind::reduce_scatter; }
  /// Whether each member is the root of its own share. Otherwise a group's trees divide one whole
  /// buffer.
  [[nodiscard]] bool has_shares() const {
    return kind != CollectiveKind::all_reduce && kind != CollectiveKind::broadcast;
  }
};

/// A tree's edges, as ways of its group, each after the one nearer the root. In an all-to-all, an
/// edge carries an amount for each member beyond it.
struct WayTree {
  std::uint32_t group = 0;
  std::uint32_t root = 0;
  std::vector<std::uint32_t> inward;
  std::vector<std::uint32_t> outward;
  friend auto operator<=>(const WayTree&, const WayTree&) = default;
};

struct WeightedTree {
  WayTree tree;
  double amount = 0;
};

/// Calls `visit(way, times)` for each edge, with how many of the tree's amounts it carries.
void for_each_edge(const TreeProblem& problem, const WayTree& tree, const auto& visit) {
  const TreeGroup& group = problem.groups[tree.group];
  for (const std::uint32_t way : tree.inward) visit(group.ways[way], 1.0);
  std::vector<double> beyond(problem.kind == CollectiveKind::all_to_all ? group.vertices() : 0,
                             1.0);
  for (auto edge = tree.outward.rbegin(); edge != tree.outward.rend(); ++edge) {
    const Way& way = group.ways[*edge];
    if (!beyond.empty()) beyond[way.from] += beyond[way.to];
    visit(way, beyond.empty() ? 1.0 : beyond[way.to]);
  }
}

/// Takes out the switches that have no member beyond them. `edges` are a tree's in one direction.
void prune_switches(const TreeGroup& group, bool inward, std::vector<std::uint32_t>& edges);

/// What a schedule may use beside its groups' own routes.
struct Freedom {
  bool pins = false;  ///< The schedule may choose paths, if the network's routes are not fixed.
  /// The schedule has the network to itself. Otherwise it keeps to the dimensions, the NPUs and the
  /// fabrics of switches that its own routes cross, and leaves the rest to other traffic.
  bool whole_network = false;
};

struct PosedProblem {
  TreeProblem problem;
  /// The topology's link for each of the problem's numbers.
  std::vector<topologies::LinkId> links;
};

/// States the problem of groups that run one kind of collective on a network at the same time.
[[nodiscard]] PosedProblem pose(const LinkChart& chart, CollectiveKind kind, std::uint32_t root,
                                std::span<const std::vector<NpuId>> groups, Freedom freedom);

}  // namespace astra::collectives::synthesis
