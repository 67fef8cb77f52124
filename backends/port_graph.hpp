#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"
#include "backends/packet/transport_settings.hpp"

namespace astra::backends {

/// One direction of a cable. The NPUs are the vertices from 0.
struct OutputPort {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Bandwidth rate;
  Bandwidth nominal;  ///< Above `rate` where the cable has been slowed.
  Time latency{};
  std::uint32_t axis = 0;
  bool fluid = false;      ///< The port's dimension is not played packet by packet.
  std::uint64_t link = 0;  ///< The topology's number for the link.
};

/// A port's state from a time on.
struct PortChange {
  Time time{};
  std::uint32_t port = 0;
  Bandwidth rate;
  Time down_until{};        ///< The port sends nothing before then.
  bool is_avoided = false;  ///< Switches take their other next hops.
};

/// One hop of a route.
struct PortShare {
  std::uint32_t port = 0;
  double share = 1;  ///< The share of the route's traffic that takes the port.
};

/// How a switch chooses among its next hops.
enum class Forwarding : std::uint8_t {
  by_flow,    ///< By a hash of the connection.
  by_packet,  ///< By a hash of the connection and the packet's entropy.
  adaptive,   ///< By the depth of its queues.
};

/// All that a network which forwards packets knows beyond its transfers.
class PortGraph {
 public:
  virtual ~PortGraph() = default;

  /// Replaces `hops` with every port on the best paths between two NPUs, or on those of them that
  /// cross the vertex `via`. The ports into a vertex come before those out of it. Where all paths
  /// meet, the next port may leave from another vertex: NPUs reach a shared uplink without a link.
  virtual void route(std::uint32_t src, std::uint32_t dst, std::uint32_t via,
                     std::vector<PortShare>& hops) const = 0;
  /// The names of the vertices that a port leaves and reaches.
  [[nodiscard]] virtual std::pair<std::string, std::string> end_names(std::uint32_t port) const = 0;

  std::vector<OutputPort> ports;
  std::vector<PortChange> changes;  ///< In order of time.
  std::uint32_t npus = 0;
  std::uint32_t vertices = 0;
  TransportSettings transport;
  Forwarding forwarding = Forwarding::by_packet;
  std::uint32_t queue_pairs = 1;  ///< Connections that share a message, where flows are hashed.
  std::uint64_t seed = 1;
  bool shortcuts = true;
};

}  // namespace astra::backends
