#pragma once

#include <functional>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "simulation/lowering/link_timeline.hpp"

namespace astra::simulation {

/// A part of a footprint that crosses a cable which routes may leave.
struct MovableStream {
  std::function<void(const topologies::Topology&, topologies::Route&)>
      route;  ///< Routes it on any state of the network.
  double weight = 1;
};

/// A footprint, and those of its streams that a timed fault may move.
struct MovableFootprint {
  FootprintId footprint{};
  std::vector<MovableStream> streams;
  /// The factors of the weights on links within a node, and on the others.
  double within_node = 1;
  double between_nodes = 1;
};

/// Routes these streams anew for each state of the timeline, and adds the footprints that differ
/// to the fabric. `resource_of` numbers a link, and adds it to the fabric if it is new.
[[nodiscard]] std::map<FootprintId, std::vector<Since<FootprintId>>> find_detours(
    const topologies::Topology& topology, const LinkTimeline& timeline,
    std::span<const MovableFootprint> footprints,
    const std::function<ResourceId(topologies::LinkId)>& resource_of, Fabric& fabric);

}  // namespace astra::simulation
