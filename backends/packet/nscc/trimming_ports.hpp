#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "backends/packet/plane/data_plane.hpp"

namespace astra::backends {

/// Output queues that share no memory. One that is full cuts a packet down to its header, which
/// goes ahead to tell the receiver. A packet counts in its queue until its last bit has left.
class TrimmingPorts {
 public:
  explicit TrimmingPorts(DataPlane& plane)
      : plane_{plane}, trims_{plane.graph.transport.nscc.trimming} {
    const Bytes given = plane.graph.transport.nscc.queue_size;
    const double full = plane.sizes.full();
    for (const PortClass& kind : plane.classes) {
      const auto nominal = static_cast<double>(kind.nominal.bytes_per_second);
      const double bytes = given == Bytes{} ? nominal * to_seconds(plane.network_round_trip)
                                            : static_cast<double>(given.count);
      const double count = std::ceil(bytes / full);
      const double speed = static_cast<double>(kind.rate.bytes_per_second) / nominal;
      const auto of = [&](double share, double least) {
        const double limit = std::max(std::ceil(share * count) * speed, least) * full;
        return static_cast<std::int64_t>(std::min(limit, 0x1p60));
      };
      limits_.push_back({.capacity = of(trims_ || given != Bytes{} ? 1 : 5, 4),
                         .kmin = of(0.2, 1),
                         .kmax = of(0.8, 3)});
    }
  }

  /// The longest that a packet can wait at the port.
  [[nodiscard]] Time longest_wait(std::uint32_t port) const {
    return Bytes{limits_[plane_.ports[port].port_class].capacity} / plane_.class_of(port).rate;
  }

  /// Takes a packet that has come from another port.
  [[gnu::always_inline]] void enqueue(std::uint32_t port, std::uint32_t id) {
    PortState& state = plane_.ports[port];
    const Packet& packet = plane_.packets[id];
    const std::int64_t capacity = limits_[state.port_class].capacity;
    const std::uint32_t control = control_part(packet);
    const std::int64_t data_bytes = state.data_bytes + packet.size - control;
    if (data_bytes > capacity || state.control_bytes + control > 2 * capacity) [[unlikely]] {
      overflow(port, id);
      return;
    }
    state.control_bytes += control;
    state.add_data(packet.size - control);
    send_or_queue(port, *std::array{&state.data, &state.control}[control == 0 ? 0 : 1], id);
  }

  void add_control(std::uint32_t port, std::uint32_t id) {
    PortState& state = plane_.ports[port];
    state.control_bytes += plane_.packets[id].size;
    send_or_queue(port, state.control, id);
  }

  /// Frees the room of a packet whose last bit has left, and may give it an ECN mark.
  void release(std::uint32_t port, Packet& packet) {
    PortState& state = plane_.ports[port];
    const std::uint32_t control = control_part(packet);
    state.busy = false;
    state.control_bytes -= control;
    state.data_bytes -= packet.size - control;
    const Limits& limits = limits_[state.port_class];
    if (state.data_bytes * (control == 0 ? 1 : 0) <= limits.kmin) return;
    const bool marks = plane_.random.uniform() * static_cast<double>(limits.kmax - limits.kmin) <
                       static_cast<double>(state.data_bytes - limits.kmin);
    packet.set(marks ? Packet::marked : 0);
    plane_.tallies[port].marks += marks ? 1 : 0;
  }

 private:
  static constexpr unsigned kControl = Packet::ack | Packet::nack | Packet::trimmed;

  struct Limits {
    std::int64_t capacity;
    std::int64_t kmin;
    std::int64_t kmax;
  };

  /// The size of a control packet, or 0 for data. Arithmetic is quicker than a branch here, since
  /// the two kinds come in any order.
  [[nodiscard]] static std::uint32_t control_part(const Packet& packet) {
    return packet.size * (packet.is(kControl) ? 1U : 0U);
  }

  [[gnu::always_inline]] void send_or_queue(std::uint32_t port, PacketQueue& queue,
                                            std::uint32_t id) {
    if (plane_.ports[port].busy) {
      plane_.packets.push(queue, id);
    } else {
      plane_.transmit(port, id);
    }
  }

  void drop(std::uint32_t port, std::uint32_t id) {
    ++plane_.tallies[port].drops;
    plane_.discard(id);
  }

  void offer_control(std::uint32_t port, std::uint32_t id) {
    const PortState& state = plane_.ports[port];
    if (state.control_bytes + plane_.packets[id].size > 2 * limits_[state.port_class].capacity) {
      drop(port, id);
    } else {
      add_control(port, id);
    }
  }

  /// Trims or drops a packet at a full port. A coin chooses between the newcomer and the tail, or
  /// senders in step would lock each other out.
  [[gnu::noinline]] void overflow(std::uint32_t port, std::uint32_t id) {
    PortState& state = plane_.ports[port];
    Packet& victim = plane_.packets[id];
    // Either queue may be the full one, and a host's own ACKs are not held to the limit.
    if (victim.is(kControl)) {
      offer_control(port, id);
      return;
    }
    if (state.data_bytes + victim.size <= limits_[state.port_class].capacity) {
      state.add_data(victim.size);
      send_or_queue(port, state.data, id);
      return;
    }
    if (!state.data.empty() && plane_.random.below(2) == 0) {
      Packet& tail = plane_.packets[state.data.tail];
      state.add_data(victim.size - tail.size);
      std::swap(victim, tail);
      tail.next = kNone;
    }
    if (!trims_) {
      drop(port, id);
      return;
    }
    ++plane_.tallies[port].trims;
    victim.size = static_cast<std::uint16_t>(plane_.sizes.header);
    victim.payload = 0;
    victim.set(Packet::trimmed | (victim.hop_count == 0 ? Packet::last_hop : 0));
    offer_control(port, id);
  }

  DataPlane& plane_;
  bool trims_;
  std::vector<Limits> limits_;  ///< By class of port.
};

}  // namespace astra::backends
