#pragma once

#include <memory>

#include "topologies/network_spec.hpp"
#include "topologies/topology.hpp"

namespace astra::topologies {

/// `network`, with the routes of its only dimension in place of its own, for the pairs that have
/// any. Its links are not pooled. Refuses a route over a link that is absent or down.
[[nodiscard]] std::shared_ptr<const Topology> with_given_routes(
    std::shared_ptr<const Topology> network, const DimensionSpec& dimension);

}  // namespace astra::topologies
