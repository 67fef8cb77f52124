#include "backends/packet/nscc/nscc.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backends/packet/nscc/load_balancer.hpp"
#include "backends/packet/nscc/receiver.hpp"
#include "backends/packet/nscc/scoreboard.hpp"
#include "backends/packet/nscc/trimming_ports.hpp"
#include "backends/packet/nscc/window.hpp"

namespace astra::backends {
namespace {

class NsccTransport final : public PacketTransport {
 public:
  explicit NsccTransport(DataPlane& plane)
      : plane_{plane}, ports_{plane}, sprays_{plane.graph.forwarding == Forwarding::by_packet} {}

  void open(std::uint32_t connection) override {
    const Connection& common = plane_.connections[connection];
    const NsccSettings& settings = plane_.graph.transport.nscc;
    PortState& port = plane_.ports[common.port];
    if (port.host == kNone) {
      port.host = size32(hosts_);
      hosts_.emplace_back();
    }
    if (connection >= flows_.size()) flows_.resize(connection + 1);
    // A detour can be longer than any route that the network was set up for.
    const Time own_trip = plane_.round_trip(plane_.path_of(common));
    const Time round_trip = std::max(plane_.network_round_trip, own_trip);
    const Bandwidth rate = plane_.class_of(common.port).nominal;
    Flow& flow = flows_[connection];
    flow.window = {rate, round_trip, settings.trimming ? round_trip * 3 / 4 : round_trip,
                   plane_.sizes};
    flow.sent.clear();
    flow.receiver.clear((static_cast<double>(rate.bytes_per_second) * to_seconds(own_trip) / 2) -
                        (2 * plane_.sizes.full()));
    flow.balancer = LoadBalancer{settings.entropy};
    flow.timeout = checked_sum(15us, checked_product(ports_.longest_wait(common.port), 6));
    flow.timeout = std::max(flow.timeout, 2 * round_trip);
    flow.received_bytes = 0;
    flow.is_listed = flow.is_done = false;
    plane_.schedule(plane_.now + flow.timeout, PacketEventKind::timer, connection, common.serial);
    try_to_send(connection);
  }

  void play(Time until) override { play_events(plane_, *this, until); }

  void put_off(std::uint32_t connection, Time time) override {
    Flow& flow = flows_[connection];
    flow.window.put_off(time);
    flow.sent.put_off(time);
  }

  // The handlers of `play_events`.

  void enqueue(std::uint32_t port, std::uint32_t id) { ports_.enqueue(port, id); }

  void depart(std::uint32_t port, std::uint32_t id) {
    ports_.release(port, plane_.packets[id]);
    plane_.propagate(port, id);
    PortState& state = plane_.ports[port];
    if (state.host != kNone && serve_host(state)) return;
    PacketQueue& queue = state.control.empty() ? state.data : state.control;
    if (!queue.empty()) plane_.transmit(port, plane_.packets.pop(queue));
  }

  void deliver(std::uint32_t id) {
    const Packet& packet = plane_.packets[id];
    if (!packet.is(Packet::ack | Packet::nack)) {
      receive(id);
      return;
    }
    const std::uint32_t connection = packet.connection;
    if (!flows_[connection].is_done) {
      if (packet.is(Packet::ack)) {
        take_ack(packet, acks_[id]);
      } else {
        take_nack(packet);
      }
    }
    plane_.discard(id);
    try_to_send(connection);
  }

  void wake(std::uint32_t /*port*/, std::uint32_t connection) {
    flows_[connection].is_listed = false;
    try_to_send(connection);
    plane_.let_go(connection);
  }

  /// A flow's one timer is not moved as packets are acknowledged. It finds its next time here.
  [[gnu::noinline]] void expire(std::uint32_t connection, std::uint32_t serial) {
    Flow& flow = flows_[connection];
    if (plane_.connections[connection].serial != serial || flow.is_done) return;
    std::optional<std::uint32_t> oldest = flow.sent.oldest();
    for (; oldest && plane_.now - flow.sent.sent_at(*oldest) >= flow.timeout;
         oldest = flow.sent.oldest()) {
      ++plane_.totals.timeouts;
      flow.sent.note_lost(*oldest);
      flow.window.on_timeout(size_of(connection, *oldest));
      flow.balancer.hear(plane_.now, 0, LoadBalancer::News::timeout);
    }
    const Time deadline = (oldest ? flow.sent.sent_at(*oldest) : plane_.now) + flow.timeout;
    try_to_send(connection);
    plane_.schedule(deadline, PacketEventKind::timer, connection, serial);
  }

 private:
  struct Flow {
    NsccWindow window;
    Scoreboard sent;
    std::int64_t received_bytes = 0;  ///< The most that an ACK has told of.
    Time timeout{};
    bool is_listed = false;  ///< The flow waits for its port, or for its cap to let it send.
    bool is_done = false;
    NsccReceiver receiver;
    LoadBalancer balancer;
  };
  struct Host {
    FifoLists<std::uint32_t>::List flows;  ///< Those that want to send.
    std::uint32_t turn = 0;
    bool relays_next = false;
  };

  [[nodiscard]] std::int64_t size_of(std::uint32_t connection, std::uint32_t number) const {
    return plane_.payload_of(plane_.connections[connection], number) + plane_.sizes.header;
  }

  [[nodiscard]] bool has_packet(std::uint32_t connection) {
    Flow& flow = flows_[connection];
    const std::uint32_t number = flow.sent.next_to_send();
    return number < plane_.connections[connection].packets &&
           flow.window.has_room(size_of(connection, number));
  }

  /// Sends if the flow can, on a port that is free, and lists it if it has more.
  bool send_packet(std::uint32_t connection) {
    Connection& common = plane_.connections[connection];
    Flow& flow = flows_[connection];
    if (!has_packet(connection)) return false;
    if (common.paced_until > plane_.now) {
      flow.is_listed = true;
      ++common.holders;
      plane_.schedule(common.paced_until, PacketEventKind::wake, common.port, connection);
      return false;
    }
    const std::uint32_t number = flow.sent.next_to_send();
    const bool is_resent = number < common.next;
    const std::uint32_t id = plane_.make_data(connection, number);
    Packet& packet = plane_.packets[id];
    flow.sent.note_sent(number, plane_.now);
    flow.window.add_in_flight(packet.size);
    if (is_resent || number + 1 == common.packets || flow.window.is_nearly_full(packet.size)) {
      packet.set(Packet::wants_ack | (is_resent ? Packet::resent : 0));
      plane_.totals.resent += is_resent ? 1 : 0;
    }
    if (sprays_) {
      packet.entropy = flow.balancer.draw(plane_.now, plane_.random);
      packet.hash = static_cast<std::uint32_t>(mix(packet.hash, packet.entropy));
    }
    plane_.ports[common.port].data_bytes += packet.size;
    plane_.transmit(common.port, id);
    if (has_packet(connection)) list(connection);
    return true;
  }

  void list(std::uint32_t connection) {
    Connection& common = plane_.connections[connection];
    flows_[connection].is_listed = true;
    ++common.holders;
    lists_.push(hosts_[plane_.ports[common.port].host].flows, connection);
  }

  void try_to_send(std::uint32_t connection) {
    if (flows_[connection].is_listed) return;
    if (!plane_.ports[plane_.connections[connection].port].busy) {
      send_packet(connection);
    } else if (has_packet(connection)) {
      list(connection);
    }
  }

  /// Gives a free port to one of its own flows, unless it is the turn of its queues. Data gets one
  /// turn in eleven against control, and every other turn against data that an NPU relays.
  bool serve_host(const PortState& state) {
    constexpr std::uint32_t kTurns = 11;
    Host& host = hosts_[state.host];
    if (host.flows.empty()) return false;
    if (!state.control.empty()) {
      host.turn = (host.turn + 1) % kTurns;
      if (host.turn != 0) return false;
    }
    if (!state.data.empty() && std::exchange(host.relays_next, !host.relays_next)) return false;
    bool has_sent = false;
    while (!has_sent && !host.flows.empty()) {
      const std::uint32_t connection = lists_.pop(host.flows);
      flows_[connection].is_listed = false;
      has_sent = send_packet(connection);
      plane_.let_go(connection);
    }
    return has_sent;
  }

  void receive(std::uint32_t id) {
    Packet& packet = plane_.packets[id];
    NsccReceiver& receiver = flows_[packet.connection].receiver;
    const bool is_new = !receiver.has(packet.number);
    if (!packet.is(Packet::trimmed)) {
      const bool answers = receiver.accept(packet, is_new);
      if (is_new) {
        plane_.totals.delivered.count += packet.payload;
        if (receiver.count() == plane_.connections[packet.connection].packets) {
          plane_.report(PlaneReport::Kind::finished, packet.connection);
        }
      }
      if (!answers) {
        plane_.discard(id);
        return;
      }
    }
    if (packet.is(Packet::trimmed) && is_new) {
      packet.set(Packet::nack);
    } else {
      if (packet.is(Packet::trimmed)) packet.flags &= Packet::resent | Packet::wants_ack;
      if (id >= acks_.size()) acks_.resize(plane_.packets.size());
      acks_[id] = receiver.ack_for(packet);
      packet.set(Packet::ack);
    }
    ports_.add_control(plane_.turn_round(packet), id);
  }

  void take_ack(const Packet& packet, const SelectiveAck& ack) {
    using News = LoadBalancer::News;
    const std::uint32_t connection = packet.connection;
    Flow& flow = flows_[connection];
    const std::int64_t bytes = std::max<std::int64_t>(ack.received_bytes - flow.received_bytes, 0);
    flow.received_bytes += bytes;
    std::optional<Time> sample;
    if (flow.sent.gives_sample(packet)) sample = plane_.now - flow.sent.sent_at(packet.number);
    // The bytes of a packet that was not lost after all have left the window twice.
    flow.sent.take(
        ack, [&](std::uint32_t number) { flow.window.add_in_flight(size_of(connection, number)); });
    const bool marked = packet.is(Packet::marked);
    flow.balancer.hear(plane_.now, packet.entropy, marked ? News::marked : News::good);
    flow.window.on_ack(plane_.now, bytes, marked, sample);
    if (flow.sent.lowest_missing() < plane_.connections[connection].packets) return;
    flow.is_done = true;
    plane_.report(PlaneReport::Kind::acknowledged, connection);
    plane_.let_go(connection);
  }

  void take_nack(const Packet& packet) {
    using News = LoadBalancer::News;
    const std::uint32_t connection = packet.connection;
    Flow& flow = flows_[connection];
    if (!flow.sent.is_outstanding(packet.number)) return;
    // After a timeout, a NACK may be that of an earlier sending, and then gives no round trip.
    const Time since_sending = flow.sent.gives_sample(packet)
                                   ? plane_.now - flow.sent.sent_at(packet.number)
                                   : Time::max();
    flow.window.on_nack(plane_.now, size_of(connection, packet.number), since_sending);
    flow.sent.note_lost(packet.number);
    // No other path would avoid the last hop.
    const News by_mark = packet.is(Packet::marked) ? News::marked : News::good;
    flow.balancer.hear(plane_.now, packet.entropy,
                       packet.is(Packet::last_hop) ? by_mark : News::trimmed);
  }

  DataPlane& plane_;
  TrimmingPorts ports_;
  bool sprays_;
  std::vector<Flow> flows_;  ///< By connection.
  std::vector<Host> hosts_;
  FifoLists<std::uint32_t> lists_;
  std::vector<SelectiveAck> acks_;  ///< By packet.
};

}  // namespace

std::unique_ptr<PacketTransport> make_nscc(DataPlane& plane) {
  return std::make_unique<NsccTransport>(plane);
}

}  // namespace astra::backends
