#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "topologies/link_map.hpp"

namespace astra::collectives::synthesis {

/// Vertices, and arcs with their rates.
struct RateGraph {
  struct Arc {
    std::uint32_t src = 0;
    std::uint32_t dst = 0;
    double rate = 0;  ///< In bytes a second.
    friend auto operator<=>(const Arc&, const Arc&) = default;
  };

  std::vector<Arc> arcs;
  std::vector<bool> reduces;  ///< Whether each vertex is a switch that can sum.
  friend bool operator==(const RateGraph&, const RateGraph&) = default;

  [[nodiscard]] std::uint32_t vertices() const { return size32(reduces); }
};

/// A topology's map of links, with the indices that a search needs.
struct LinkChart {
  /// Refuses a network with too many links to list.
  explicit LinkChart(const topologies::Topology& whole);

  /// The link's arc; null for a shared uplink, and for the limit of a detour.
  [[nodiscard]] const topologies::LinkMap::Arc* arc_of(topologies::LinkId link) const;
  /// The map as a graph of rates, whose vertices and arcs keep their numbers.
  [[nodiscard]] RateGraph rates() const;

  const topologies::Topology& topology;
  topologies::LinkMap map;
  std::vector<std::vector<std::uint32_t>> out_of;  ///< The arcs out of each vertex.
  std::unordered_map<topologies::LinkId, std::uint32_t> arcs;
};

}  // namespace astra::collectives::synthesis
