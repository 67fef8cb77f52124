#pragma once

#include <memory>

#include "astra_core/engine/network.hpp"

namespace astra::backends {

/// Plays transfers as packets through switches, under the transport that the fabric's port graph
/// names. What a transfer puts on fluid dimensions is played beside that, as `flow` would.
[[nodiscard]] std::unique_ptr<Network> make_packet_network(const Fabric& fabric);

}  // namespace astra::backends
