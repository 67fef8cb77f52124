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

/// For each node, the number of its connected part. Parts are numbered by their first node.
[[nodiscard]] std::vector<std::uint32_t> connected_parts(Silo nodes,
                                                         std::span<const CoreLink> links);

/// By origin and end, over links that connect all silos. Of routes that are equally long, the one
/// that is found first stays, with links tried in their order.
[[nodiscard]] std::vector<Route> shortest_routes(Silo silos, std::span<const CoreLink> links);

struct Cycle {
  double mean = 0;
  std::vector<Silo> silos;  ///< From the lowest. Each sends to the next, and the last to the first.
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
