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

struct SplitFootprint {
  std::vector<PacketStream> streams;
  /// What its fluid part needs for each byte of a transfer's size, when alone.
  double fluid_seconds = 0;
};

/// A fabric's footprints, each cut into a fluid part and streams of packets.
struct TransferRoutes {
  /// The fabric has ports.
  explicit TransferRoutes(const Fabric& whole);

  RouteTable table;
  std::vector<SplitFootprint> footprints;
  Fabric fluid;                            ///< Its footprints have the numbers of the whole ones.
  std::vector<std::uint32_t> fluid_ports;  ///< By resource of that fabric; none for a copy's.
  FabricChanges fluid_changes;
};

}  // namespace astra::backends
