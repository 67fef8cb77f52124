#pragma once

#include "topologies/link_map.hpp"
#include "topologies/routing/live_hierarchy.hpp"
#include "topologies/routing/ring_limits.hpp"

namespace astra::topologies {

/// Adds a hierarchy's switches and working links to a map that so far has only the NPUs. The
/// hierarchy's endpoints are those NPUs.
void map_links(const LiveHierarchy& hierarchy, const RingLimits& limits, LinkMap& map);

}  // namespace astra::topologies
