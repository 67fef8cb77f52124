#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "topologies/routing/arc_graph.hpp"

namespace astra::topologies {

/// A graph whose vertices are its NPUs and then its switches. Links are numbered by their place.
struct WiredGraph {
  std::uint32_t npus = 0;
  std::vector<std::string> switches;
  std::vector<NumberedWire> links;
};

/// Switches with equal links to the same neighbours, such as the spines of a tree, are twins, and
/// spraying loads them alike. Gives the graph with each large set of twins as one switch, whose
/// links are pools; or nothing, if there is no such set. The ends of the links in `apart` stay
/// single.
[[nodiscard]] std::optional<WiredGraph> pool_twin_switches(const WiredGraph& graph,
                                                           std::span<const std::uint64_t> apart);

}  // namespace astra::topologies
