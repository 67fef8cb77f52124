#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "astra_core/engine/pool.hpp"
#include "astra_core/random.hpp"
#include "backends/counters.hpp"
#include "backends/packet/plane/event_lanes.hpp"
#include "backends/packet/plane/packet.hpp"

namespace astra::backends {

/// What ports of one rate and latency have in common.
struct PortClass {
  std::array<EventLanes::Offset, 2> sending{};  ///< The times of an ACK and of a full packet.
  std::array<std::uint32_t, 2> usual_sizes{};   ///< The sizes for which those hold; 0 while down.
  EventLanes::Offset wire{};                    ///< The latency.
  Bandwidth rate;
  Bandwidth nominal;
  Time latency{};
  Time down_until{};
  bool rounds = false;  ///< Times on the port are whole nanoseconds.

  /// The time of `bytes` at `pace`, on this port's clock.
  [[nodiscard]] Time time_of(std::uint32_t bytes, Bandwidth pace) const {
    const std::int64_t picobytes = std::int64_t{bytes} * Time::period::den;
    const Time exact{(picobytes + pace.bytes_per_second - 1) / pace.bytes_per_second};
    return rounds ? std::max<Time>((exact + Time{500}) / 1ns * 1ns, 1ns) : exact;
  }
  /// How long a packet that reaches the head of the port at `now` takes to leave it.
  [[nodiscard]] Time time_to_leave(std::uint32_t bytes, Time now) const {
    return std::max(down_until - now, Time{}) + time_of(bytes, rate);
  }
};

/// All of a port that a packet touches as it passes. It fills one cache line.
struct alignas(64) PortState {
  PacketQueue control;  ///< Served before `data`.
  PacketQueue data;
  std::int64_t data_bytes = 0;
  std::int64_t deepest = 0;
  std::int64_t wire_bytes = 0;
  std::int64_t payload_bytes = 0;
  std::uint32_t control_bytes = 0;
  std::uint32_t port_class = 0;
  std::uint32_t host = kNone;  ///< The transport's number for the port, if it is a host's.
  bool busy = false;
  bool paused = false;

  void add_data(std::int64_t bytes) {
    data_bytes += bytes;
    deepest = std::max(deepest, data_bytes);
  }
};
static_assert(sizeof(PortState) == 64);

/// The rarer counts of a port.
struct PortTally {
  std::int64_t marks = 0;
  std::int64_t trims = 0;
  std::int64_t drops = 0;
  std::int64_t pauses = 0;
  Time paused{};

  /// The count of all that tells a sender of congestion.
  [[nodiscard]] std::int64_t signals() const { return marks + trims + drops; }
};

/// All the counts of a port at one time, or their growth between two.
struct PortCounts {
  std::int64_t wire_bytes = 0;
  std::int64_t payload_bytes = 0;
  PortTally tally;

  [[nodiscard]] PortCounts since(const PortCounts& earlier) const;
};

/// What every transport keeps of a flow. Packets are numbered from 0.
struct Connection {
  std::uint32_t port = 0;  ///< The port by which the flow leaves its host.
  NextHops onward;
  NextHops back;
  std::uint32_t hash = 0;
  std::uint32_t packets = 0;  ///< How many. A shortcut lowers this, and leaves the numbering alone.
  std::uint32_t next = 0;     ///< The first packet that has never been sent.
  std::uint32_t last_payload = 0;  ///< The payload of the last packet.
  std::uint32_t holders = 0;       ///< References, from its packets, its sender and lists.
  std::uint32_t serial = 0;        ///< Tells it from earlier users of its record.
  std::uint32_t traffic_class = 0;
  Time last_sent{};    ///< When the packet before `next` was first sent.
  Time pace{};         ///< The gap between full packets, if its transfer has a cap.
  Time paced_until{};  ///< The cap lets no packet go before then.
};

/// Something that the data plane has to tell its owner. The plane stops playing to do so.
struct PlaneReport {
  enum class Kind : std::uint8_t {
    sent,
    finished,
    acknowledged,
    closed,  ///< Nothing names the connection any more.
    skip_end,
    recalled,
    link_change,
  };
  Kind kind;
  std::uint32_t subject;
  std::uint32_t detail = 0;
};

/// Ports, wires and the packets on them. A transport decides what is queued and sent.
struct DataPlane {
  /// The routes must be complete.
  DataPlane(const PortGraph& port_graph, RouteTable& table);

  [[nodiscard]] const PortClass& class_of(std::uint32_t port) const {
    return classes[ports[port].port_class];
  }
  [[nodiscard]] std::uint32_t payload_of(const Connection& flow, std::uint32_t number) const {
    return number + 1 == flow.packets ? flow.last_payload : sizes.payload;
  }

  /// Makes a connection's packet, which `transmit` must send at once. Invalidates references to
  /// packets.
  [[nodiscard]] std::uint32_t make_data(std::uint32_t connection, std::uint32_t number) {
    Connection& flow = connections[connection];
    const std::uint32_t payload = payload_of(flow, number);
    const std::uint32_t id = packets.acquire();
    packets[id] = {.connection = connection,
                   .number = number,
                   .hash = flow.hash,
                   .size = static_cast<std::uint16_t>(payload + sizes.header),
                   .payload = static_cast<std::uint16_t>(payload)};
    packets[id].aim(flow.onward);
    ++flow.holders;
    ++totals.data;
    // A flow that has had to wait may make up a few packets, so that it still reaches its cap.
    flow.paced_until = std::max(flow.paced_until, now - (8 * flow.pace)) + flow.pace;
    if (number == flow.next) {
      flow.last_sent = now;
      if (++flow.next == flow.packets) note_last_packet(connection);
    }
    return id;
  }

  /// Turns a packet that has been delivered into its answer, and gives the port that sends that.
  [[nodiscard]] std::uint32_t turn_round(Packet& packet) {
    const NextHop& hop = routes[connections[packet.connection].back.hashed(packet.hash)];
    packet.aim(hop.onward);
    packet.came_by = kNone;
    packet.size = static_cast<std::uint16_t>(sizes.ack);
    packet.payload = 0;
    ++totals.control;
    return hop.port;
  }

  void let_go(std::uint32_t connection) {
    if (--connections[connection].holders == 0) report(PlaneReport::Kind::closed, connection);
  }
  void discard(std::uint32_t id) {
    let_go(packets[id].connection);
    packets.release(id);
  }

  /// Starts to send a packet on a port that is free.
  [[gnu::always_inline]] void transmit(std::uint32_t port, std::uint32_t id) {
    PortState& state = ports[port];
    const PortClass& kind = classes[state.port_class];
    const Packet& packet = packets[id];
    state.busy = true;
    state.wire_bytes += packet.size;
    state.payload_bytes += packet.payload;
    // The time is looked up by index, since a branch on the kind of packet could not be predicted.
    const std::size_t usual = packet.payload == 0 ? 0 : 1;
    const EventLanes::Offset offset = packet.size == kind.usual_sizes[usual]
                                          ? kind.sending[usual]
                                          : sending_offset(kind, packet.size);
    events.push(now, offset, PacketEventKind::departure, port, id);
  }

  /// Puts a packet whose last bit has left on the wire.
  [[gnu::always_inline]] void propagate(std::uint32_t port, std::uint32_t id) {
    Packet& packet = packets[id];
    packet.came_by = port;
    events.push(now, class_of(port).wire, PacketEventKind::arrival, id,
                packet.hops().hashed(packet.hash));
  }

  /// The port that a packet takes at a switch. `hop` is what its hash has chosen.
  [[nodiscard]] std::uint32_t forward(Packet& packet, std::uint32_t hop) {
    constexpr std::uint32_t kLeastAdaptiveSize = 100;
    if (is_adaptive && packet.hop_count > 1 && packet.size >= kLeastAdaptiveSize) {
      hop = least_loaded(packet.hops());
    }
    packet.aim(routes[hop].onward);
    return routes[hop].port;
  }

  void schedule(Time time, PacketEventKind kind, std::uint32_t subject, std::uint32_t detail = 0);
  void report(PlaneReport::Kind kind, std::uint32_t subject, std::uint32_t detail = 0);
  [[nodiscard]] PortCounts counts_of(std::uint32_t port) const;
  /// Adds what a shortcut has spared a port.
  void credit(std::uint32_t port, const PortCounts& counts, double times);
  /// The time of a packet and its ACK over these ports at their nominal rates, with no queue.
  [[nodiscard]] Time round_trip(std::span<const std::uint32_t> path) const;
  /// The ports of one of a connection's paths.
  [[nodiscard]] std::vector<std::uint32_t> path_of(const Connection& flow) const;

  const PortGraph& graph;
  RouteTable& routes;
  const PacketSizes sizes;
  const bool is_adaptive;
  Time now{};
  EventLanes events;
  PacketPool packets;
  std::vector<PortState> ports;
  std::vector<PortClass> classes;
  std::vector<std::uint32_t> changed_classes;  ///< By change of the port graph.
  Pool<Connection> connections;
  std::vector<PlaneReport> reports;
  Random random;
  std::int64_t events_played = 0;
  PacketTotals totals;
  std::vector<PortTally> tallies;  ///< By port.
  const std::vector<std::uint32_t> longest_route;
  const Time network_round_trip;  ///< Over the longest route.

 private:
  /// How full a port's queues were, in four steps, when an adaptive switch last looked.
  struct Grade {
    Time good_until{-1};
    std::uint32_t value = 0;
  };

  void choose_lanes();
  [[nodiscard]] EventLanes::Offset sending_offset(const PortClass& kind, std::uint32_t size) const;
  void note_last_packet(std::uint32_t connection);
  [[nodiscard]] std::uint32_t grade(std::uint32_t port);
  [[nodiscard]] std::uint32_t least_loaded(NextHops hops);

  std::vector<Grade> grades_;  ///< By port.
  std::vector<std::uint32_t> best_hops_;
};

}  // namespace astra::backends
