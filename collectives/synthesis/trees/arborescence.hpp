#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "collectives/synthesis/trees/priced_ways.hpp"

namespace astra::collectives::synthesis {

/// The cheapest directed spanning trees from every root, by the method of Chu, Liu and Edmonds. The
/// contraction is done once, with no root, until the vertices are one set. The cheapest tree from a
/// root then enters each set that lacks the root exactly once.
class Arborescences {
 public:
  /// An arc whose reduced cost is within `slack` counts as tight, which gives shallower trees.
  Arborescences(PairTable costs, double slack);

  /// False if some vertex cannot reach another.
  [[nodiscard]] bool exist() const { return exist_; }
  /// No tree from this root costs less. With no slack, one costs just that.
  [[nodiscard]] double least_cost(std::uint32_t root) const;
  /// Pairs of parent and child, parents first. Of the cheapest trees it seeks the least latency.
  [[nodiscard]] std::vector<std::pair<std::uint32_t, std::uint32_t>> tree(
      std::uint32_t root, const PairTable& latencies) const;

 private:
  struct VertexSet {
    std::uint32_t parent = kNone;
    double toll = 0;  ///< The dual value: what was taken off the cost of each arc into the set.
  };
  struct TightArc {
    std::uint32_t to = 0;
    std::uint32_t enters = 0;  ///< The largest set that has its head and not its tail.
  };

  /// Joins the sets that tight arcs connect both ways.
  void contract(const PairTable& reduced, double slack, std::vector<std::uint32_t>& top);

  std::vector<VertexSet> sets_;               ///< The single vertices come first.
  std::vector<std::vector<TightArc>> tight_;  ///< The tight arcs out of each vertex.
  double tolls_ = 0;
  bool exist_ = true;
};

}  // namespace astra::collectives::synthesis
