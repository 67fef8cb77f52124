#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topologies/routing/arc_graph.hpp"

namespace astra {

/// Members, and arcs, that some symmetries of a graph map onto one another. Each has the number of
/// one of its orbit.
struct GraphOrbits {
  std::vector<std::uint32_t> of_member;  ///< By place in the list of members.
  std::vector<std::uint32_t> of_arc;
};

/// Generated networks are numbered in nested blocks: the GPUs of a server, the servers of a leaf.
/// This tries rotating the members within blocks of each size, and keeps the rotations that map
/// every arc onto a like one. It may miss a symmetry, but takes nothing on trust.
[[nodiscard]] GraphOrbits orbits_under_rotations(const ArcGraph& graph,
                                                 std::span<const std::uint32_t> members);

}  // namespace astra
