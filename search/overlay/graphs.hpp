#pragma once

#include <optional>
#include <span>
#include <vector>

#include "search/overlay/network.hpp"
#include "search/overlay/square.hpp"

// The algorithms of Boost.Graph, on plain values. It is slow to compile, so only graphs.cpp has it.

namespace astra::search::overlay {

/// Two silos with no way from the first to the second, if there are such.
[[nodiscard]] std::optional<Arc> find_unreachable(Silo silos, const Overlay& arcs);

/// For each vertex, the number of its connected component. They are numbered by their first vertex.
[[nodiscard]] std::vector<std::uint32_t> connected_components(Silo vertices,
                                                              std::span<const CoreLink> links);

/// The shortest route between each two silos, by origin and end. The links must connect all silos.
/// Of equally long routes the first that is found stays, with links tried in their order.
[[nodiscard]] std::vector<Route> shortest_routes(Silo silos, std::span<const CoreLink> links);

/// A cycle of an overlay, and the mean weight of its arcs.
struct Cycle {
  double mean = 0;
  /// Starts at the lowest silo. Each sends to the next, and the last to the first.
  std::vector<Silo> silos;
};

/// The cycle with the largest mean weight, in a strongly connected overlay with positive weights.
[[nodiscard]] Cycle heaviest_cycle(Silo silos, const Overlay& arcs,
                                   std::span<const double> weights);

/// The pairs of a minimum spanning tree, under symmetric weights.
[[nodiscard]] std::vector<Arc> spanning_tree(const Matrix& weights);

/// Splits pairs into matchings, at most one more of them than the largest degree (Misra and Gries).
[[nodiscard]] std::vector<std::vector<Arc>> split_into_matchings(Silo silos,
                                                                 std::span<const Arc> pairs);

}  // namespace astra::search::overlay
