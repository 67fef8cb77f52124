#pragma once

#include <cstdint>
#include <vector>

#include "topologies/topology.hpp"

namespace astra::topologies {

/// A topology as a directed graph of the working links that its routes are made of: pools where it
/// has pools. NPUs are the first vertices. The limit on an NPU's two links of a folded ring is an
/// arc to a vertex of its own, which those links then leave.
struct LinkMap {
  struct Arc {
    LinkId link{};
    std::uint32_t src = 0;
    std::uint32_t dst = 0;
  };

  std::vector<Arc> arcs;
  std::vector<bool> reduces;  ///< By vertex: a switch that can sum, and copy to several links.
  /// Groups share an uplink, which no link joins to their NPUs. Only the routes say where it leads.
  bool has_shared_uplink = false;
  /// The user has settled the paths, by a list or by a hash, so that a schedule may not choose any.
  bool has_fixed_routes = false;
};

}  // namespace astra::topologies
