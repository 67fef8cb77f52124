#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "backends/packet/plane/route_table.hpp"

namespace astra::backends {

/// One of a footprint's streams, where it is played packet by packet.
struct PacketStream {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  double weight = 1;
  PacketRoute route;
};

/// A footprint, cut into streams of packets and a part on fluid dimensions.
struct SplitFootprint {
  std::vector<PacketStream> streams;
  /// The seconds that the fluid part needs for each byte of a transfer's size, when alone.
  double fluid_seconds = 0;
};

/// A fabric's footprints, each cut into a fluid part and streams of packets.
struct TransferRoutes {
  /// The fabric must have a port graph.
  explicit TransferRoutes(const Fabric& whole);

  RouteTable table;
  std::vector<SplitFootprint> footprints;
  Fabric fluid;                            ///< The fluid parts, under their footprints' numbers.
  std::vector<std::uint32_t> fluid_ports;  ///< By resource of that fabric; `kNone` for a copy's.
  FabricChanges fluid_changes;
};

}  // namespace astra::backends
