#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topologies/routing/arc_graph.hpp"

namespace astra::topologies {

/// A map of a graph onto itself that takes every arc to a like one.
struct GraphSymmetry {
  std::vector<std::uint32_t> vertices;
  std::vector<std::uint32_t> arcs;
};

/// Generated networks are numbered in nested blocks: the GPUs of a server, the servers of a leaf.
/// This tries rotating the endpoints within blocks of each size, smallest first, and keeps the
/// rotations that are symmetries. It may miss one, but takes nothing on trust.
[[nodiscard]] std::vector<GraphSymmetry> find_rotations(const ArcGraph& graph);

/// Replaces `orbit` with all that the maps can take `first` to, and marks them as seen.
void trace_orbit(std::uint32_t first, std::span<const std::span<const std::uint32_t>> maps,
                 std::vector<bool>& seen, std::vector<std::uint32_t>& orbit);

}  // namespace astra::topologies
