#pragma once

#include <cstdint>
#include <vector>

#include "topologies/network_spec.hpp"
#include "topologies/shapes/divisor.hpp"

// How many tiers, subtrees and switches a fat tree or a rail fabric has.

namespace astra::topologies {

[[nodiscard]] constexpr std::uint32_t divide_up(std::uint32_t number, std::uint32_t by) {
  return (number + by - 1) / by;
}

/// A member of the tree: the NPU that a node has on a rail.
struct TreePlace {
  std::uint32_t node;
  std::uint32_t rail;
};

/// Those of a subtree's switches that are pooled into one.
struct TreePlane {
  std::uint32_t first = 0;  ///< The number of its first switch in the subtree.
  std::uint32_t width = 1;  ///< Its switches, and so the cables from a subtree below into it.
  double share = 1;         ///< Its share of the subtree's switches.
};

/// One tier of switches, which divides the members into subtrees.
struct TreeTier {
  Divisor nodes;                 ///< The nodes that a subtree spans,
  Divisor rails;                 ///< and the rails.
  std::uint32_t along_rail = 1;  ///< The subtrees along one rail.
  std::uint32_t subtrees = 1;
  std::uint32_t switches = 1;  ///< The switches of one subtree.
  std::uint32_t fan = 1;       ///< Uplinks of each switch of the tier below.
  std::uint32_t children = 1;  ///< Ports of a switch that face down.
  double speed = 1;  ///< The rate of a cable on such a port, over that of a member's link.

  std::vector<TreePlane> planes{{}};
  std::uint32_t first_switch = 0;
  std::uint64_t first_link = 0;  ///< The first link between this tier and what is below it.

  [[nodiscard]] std::uint32_t subtree(TreePlace place) const {
    return (rails.quotient(place.rail) * along_rail) + nodes.quotient(place.node);
  }
  [[nodiscard]] TreePlace first_place(std::uint32_t subtree) const {
    return {subtree % along_rail * nodes.value(), subtree / along_rail * rails.value()};
  }
  [[nodiscard]] std::uint32_t switch_at(std::uint32_t subtree, std::uint32_t plane) const {
    return first_switch + (subtree * size32(planes)) + plane;
  }
  /// The link from a subtree below up into a plane. The next link leads back down.
  [[nodiscard]] std::uint64_t uplink(std::uint32_t below, std::uint32_t plane) const {
    return first_link + (2 * ((std::uint64_t{below} * planes.size()) + plane));
  }
};

/// The tiers that join so many nodes on each of so many rails, from the leaves up. Refuses a tree
/// that needs more ports than its switches have.
///
/// Half of a switch's ports face down, and all of them in the top tier. A subtree takes in a second
/// rail only when both fit whole, so that all rails are wired alike. A pod has all the rails of
/// its nodes.
[[nodiscard]] std::vector<TreeTier> size_tiers(const DimensionSpec& spec, std::uint32_t nodes,
                                               std::uint32_t rails);

}  // namespace astra::topologies
