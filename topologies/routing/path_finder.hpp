#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topologies/routing/arc_graph.hpp"

namespace astra::topologies {

/// Finds the best paths to one destination at a time, and how each vertex divides traffic among
/// them. The best paths have the fewest links, and among those the fewest outside servers.
///
/// A vertex gives each branch a share in proportion to what the branch can carry, up to the vertex
/// where all the branches meet again. That is a maximum flow wherever paths part and meet in nested
/// pairs, as in trees of switches, and an even split where links are alike.
class PathFinder {
 public:
  struct Step {
    std::uint32_t arc;
    std::uint32_t to;
    double share;  ///< The share of what leaves the vertex that takes this arc.
  };
  /// What lies between a vertex and the destination.
  struct Junction {
    std::uint32_t links = kNone;
    std::uint32_t outside = 0;  ///< Those of the links that are not inside a server.
    std::uint32_t meeting = 0;  ///< The next vertex that all its paths cross.
    std::uint32_t first_step = 0;
    std::uint32_t step_count = 0;
    double capacity = 0;  ///< What all its paths carry together, as far as `meeting`.
    Time latency{};       ///< The latency of its longest path.
  };

  explicit PathFinder(const ArcGraph& graph);

  /// Readies the paths from `src`, by a search from both ends, which looks at little but their
  /// neighbourhoods. A destination that is asked for often gets the paths from everywhere.
  void find(std::uint32_t src, std::uint32_t dst);
  /// Readies the paths from everywhere. Gives the vertices that have any, nearest to `dst` first.
  std::span<const std::uint32_t> find_all(std::uint32_t dst);

  [[nodiscard]] const Junction& junction(std::uint32_t vertex) const { return junctions_[vertex]; }
  /// In the order of the graph's arcs.
  [[nodiscard]] std::span<const Step> steps(std::uint32_t vertex) const {
    return std::span{steps_}.subspan(junctions_[vertex].first_step, junctions_[vertex].step_count);
  }

 private:
  /// A breadth-first search, which keeps for each vertex the arcs to the level before it.
  struct Wave {
    struct Mark {
      std::uint32_t level = kNone;
      std::uint32_t last_arc = kNone;
    };
    std::vector<Mark> marks;                 ///< By vertex.
    std::vector<std::uint32_t> earlier_arc;  ///< By arc: the one before it in its vertex's list.
    std::vector<std::uint32_t> found;
    std::size_t front = 0;  ///< Where the last level begins in `found`.

    void restart(std::uint32_t origin);
    /// Lists the arc for the vertex, unless that has been found on a lower level.
    void reach(std::uint32_t vertex, std::uint32_t level, std::uint32_t arc);
    void advance(const auto& neighbours_of);
    [[nodiscard]] std::size_t arcs_ahead(const auto& neighbours_of) const;
  };

  void meet(std::uint32_t src, std::uint32_t dst);
  void settle_in_order(std::span<const std::uint32_t> vertices);
  void settle(std::uint32_t vertex);
  void narrow_branches(Junction& junction, std::span<Step> steps);

  const ArcGraph& graph_;
  Wave from_src_;
  Wave to_dst_;
  std::vector<Junction> junctions_;
  std::vector<Step> steps_;
  std::uint32_t dst_ = kNone;
  bool is_complete_ = false;       ///< The paths from everywhere to `dst_` are ready.
  std::size_t arcs_searched_ = 0;  ///< Since the destination last changed.

  // Kept between calls, so that a route allocates nothing.
  std::vector<std::uint32_t> on_paths_;
  std::vector<bool> is_on_path_;
  std::vector<std::uint32_t> branch_ends_;
  std::vector<double> inflows_;
};

}  // namespace astra::topologies
