#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/network.hpp"
#include "backends/packet/plane/data_plane.hpp"
#include "backends/packet/transfer_routes.hpp"

namespace astra::backends {

/// A connection that is about to open.
struct NewConnection {
  Connection connection;
  FlowRecord record;  ///< Its times of finish and acknowledgement are not yet set.
  Time fluid_latency{};
};

/// Cuts a transfer into connections: one for each stream, and for each of its queue pairs or, where
/// packets are sprayed, for each of its host's ports. `serial` counts all connections.
[[nodiscard]] std::vector<NewConnection> connections_for(const DataPlane& plane,
                                                         const SplitFootprint& footprint,
                                                         const Transfer& transfer,
                                                         std::uint32_t& serial);

}  // namespace astra::backends
