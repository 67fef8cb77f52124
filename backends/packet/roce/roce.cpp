#include "backends/packet/roce/roce.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "backends/packet/roce/dcqcn.hpp"
#include "backends/packet/roce/lossless_ports.hpp"

namespace astra::backends {
namespace {

/// Nothing is ever lost, so nothing is sent again. A receiver places packets in any order, as
/// adapters for adaptive routing do, and an ACK gives the number that have come.
class RoceTransport final : public PacketTransport {
 public:
  explicit RoceTransport(DataPlane& plane)
      : plane_{plane},
        settings_{plane.graph.transport.roce},
        ports_{plane},
        sprays_{plane.graph.forwarding == Forwarding::by_packet} {}

  void open(std::uint32_t connection) override {
    const Connection& common = plane_.connections[connection];
    if (connection >= flows_.size()) flows_.resize(connection + 1);
    const double window = std::max(window_over(plane_.path_of(common)),
                                   settings_.global_t ? window_over(plane_.longest_route) : 0);
    flows_[connection] = {.window = settings_.has_win ? window : kNoWindow,
                          .control = Dcqcn{plane_.class_of(common.port).nominal}};
    host_of(common.port).flows.push_back(connection);
    serve(common.port);
  }

  void play(Time until) override { play_events(plane_, *this, until); }
  void explain_stall() const override { ports_.report_deadlock(); }

  void add_coupled_ports(std::vector<std::uint32_t>& ports) const override {
    for (std::size_t index = ports.size(); index-- > 0;) {
      const std::uint32_t back = ports_.opposite(ports[index]);
      if (back != kNone) ports.push_back(back);
    }
  }

  // A rate is flat between two raises, and so looks steady long before it has settled.
  [[nodiscard]] Time balanced_until(std::uint32_t connection, Time since) override {
    Dcqcn& control = flows_[connection].control;
    static_cast<void>(control.rate(plane_.now, settings_));
    return control.last_change() >= since ? Time{} : control.next_change();
  }

  // A mark may be rare, and yet each one halves a rate.
  [[nodiscard]] bool can_stay(std::uint32_t port) const override {
    return !plane_.ports[port].paused && !(has_dcqcn() && ports_.may_mark(port));
  }

  void put_off(std::uint32_t connection, Time time) override { flows_[connection].free_at += time; }

  void put_off_port(std::uint32_t port, Time time) override {
    const std::uint32_t host = plane_.ports[port].host;
    if (host != kNone && hosts_[host].wakes_at != Time::max()) hosts_[host].wakes_at += time;
  }

  // The handlers of `play_events`.

  void enqueue(std::uint32_t port, std::uint32_t id) {
    ports_.enqueue(port, id);
    serve(port);
  }

  void depart(std::uint32_t port, std::uint32_t id) {
    plane_.propagate(port, id);
    PortState& state = plane_.ports[port];
    state.busy = false;
    if (!state.control.empty()) [[unlikely]] {
      plane_.transmit(port, plane_.packets.pop(state.control));
    }
    serve(port);
  }

  void deliver(std::uint32_t id) {
    const Packet& packet = plane_.packets[id];
    if (packet.is(Packet::frame)) [[unlikely]] {
      serve(ports_.take_frame(id));
    } else if (packet.is(Packet::ack)) {
      take_ack(id);
    } else {
      receive(id);
    }
  }

  static void expire(std::uint32_t /*connection*/, std::uint32_t /*serial*/) {}

  void wake(std::uint32_t port, std::uint32_t /*connection*/) {
    Host& host = host_of(port);
    if (host.wakes_at != plane_.now) return;
    host.wakes_at = Time::max();
    serve(port);
  }

 private:
  static constexpr double kNoWindow = std::numeric_limits<double>::infinity();

  struct Flow {
    std::uint32_t received = 0;
    std::uint32_t acknowledged = 0;
    double window = 0;  ///< In bytes of payload, at the line's rate.
    Time free_at{};     ///< Its rate lets no packet go before then.
    Dcqcn control;
  };
  struct Host {
    PacketQueue acks;
    std::vector<std::uint32_t> flows;  ///< Those with bytes to send, in order of starting.
    std::uint32_t turn = 0;            ///< The place after that of the last one served.
    Time wakes_at = Time::max();
    bool relays_next = false;
  };

  [[nodiscard]] bool has_dcqcn() const { return settings_.cc_mode == kDcqcnMode; }

  Host& host_of(std::uint32_t port) {
    std::uint32_t& host = plane_.ports[port].host;
    if (host == kNone) {
      host = size32(hosts_);
      hosts_.emplace_back();
    }
    return hosts_[host];
  }

  /// The bandwidth-delay product, as ns-3 works it out.
  [[nodiscard]] double window_over(std::span<const std::uint32_t> path) const {
    double least_rate = kNoWindow;
    Time round_trip = 2 * latency_of(plane_.graph, path);
    for (const std::uint32_t port : path) {
      const PortClass& kind = plane_.class_of(port);
      least_rate = std::min(least_rate, static_cast<double>(kind.nominal.bytes_per_second));
      const Time sending = Bytes{plane_.sizes.payload} / kind.nominal;
      round_trip += kind.rounds ? sending / 1ns * Time{1ns} : sending;
    }
    return path.empty() ? 0 : std::round(least_rate * to_seconds(round_trip));
  }

  [[gnu::always_inline]] void serve(std::uint32_t port) {
    const PortState& state = plane_.ports[port];
    if (state.busy || (state.host != kNone && serve_host(port))) return;
    if (!state.paused && !state.data.empty()) ports_.send_queued(port);
  }

  /// Gives a free port to its host's ACKs or flows. What an NPU relays has every other turn.
  bool serve_host(std::uint32_t port) {
    const PortState& state = plane_.ports[port];
    Host& host = hosts_[state.host];
    if (!host.acks.empty() && (!state.paused || settings_.ack_high_prio)) {
      plane_.transmit(port, plane_.packets.pop(host.acks));
      return true;
    }
    if (state.paused || host.flows.empty()) return false;
    if (!state.data.empty() && std::exchange(host.relays_next, !host.relays_next)) return false;
    Time earliest = Time::max();
    const std::uint32_t count = size32(host.flows);
    for (std::uint32_t tried = 0, place = host.turn; tried < count; ++tried, ++place) {
      if (place >= count) place = 0;
      const Time ready = ready_at(host.flows[place]);
      if (ready <= plane_.now) {
        send_packet(host, place);
        return true;
      }
      earliest = std::min(earliest, ready);
    }
    if (earliest < host.wakes_at) {
      host.wakes_at = earliest;
      plane_.schedule(earliest, PacketEventKind::wake, port);
    }
    return false;
  }

  /// When the flow may next send: `Time::max()` while its window is full.
  [[nodiscard]] Time ready_at(std::uint32_t connection) {
    const Connection& common = plane_.connections[connection];
    Flow& flow = flows_[connection];
    double window = flow.window;
    const Bandwidth rate = flow.control.rate(plane_.now, settings_);
    const Bandwidth line_rate = plane_.class_of(common.port).nominal;
    if (rate != line_rate && settings_.var_win) {
      window *= static_cast<double>(rate.bytes_per_second) /
                static_cast<double>(line_rate.bytes_per_second);
    }
    const double in_flight =
        static_cast<double>(common.next - flow.acknowledged) * plane_.sizes.payload;
    if (in_flight >= std::max(window, 1.0)) return Time::max();
    return std::max(flow.free_at, common.paced_until);
  }

  void send_packet(Host& host, std::uint32_t place) {
    const std::uint32_t connection = host.flows[place];
    const Connection& common = plane_.connections[connection];
    Flow& flow = flows_[connection];
    const std::uint32_t id = plane_.make_data(connection, common.next);
    Packet& packet = plane_.packets[id];
    if (sprays_) packet.hash = static_cast<std::uint32_t>(mix(packet.hash, packet.number));
    const PortClass& kind = plane_.class_of(common.port);
    const Bandwidth rate = flow.control.rate(plane_.now, settings_);
    if (rate != kind.nominal && settings_.rate_bound) {
      flow.free_at = plane_.now + kind.time_of(packet.size, rate);
    }
    plane_.transmit(common.port, id);
    host.turn = place + 1;
    if (common.next < common.packets) return;
    host.flows.erase(host.flows.begin() + place);
    host.turn = place;
  }

  void receive(std::uint32_t id) {
    Packet& packet = plane_.packets[id];
    plane_.totals.delivered.count += packet.payload;
    packet.number = ++flows_[packet.connection].received;
    if (packet.number == plane_.connections[packet.connection].packets) {
      plane_.report(PlaneReport::Kind::finished, packet.connection);
    }
    packet.set(Packet::ack);
    const std::uint32_t port = plane_.turn_round(packet);
    plane_.packets.push(host_of(port).acks, id);
    serve(port);
  }

  void take_ack(std::uint32_t id) {
    const Packet& packet = plane_.packets[id];
    const std::uint32_t connection = packet.connection;
    const Connection& common = plane_.connections[connection];
    Flow& flow = flows_[connection];
    flow.acknowledged = std::max(flow.acknowledged, packet.number);
    if (packet.is(Packet::marked) && has_dcqcn()) flow.control.on_mark(plane_.now, settings_);
    if (packet.number == common.packets) {
      plane_.report(PlaneReport::Kind::acknowledged, connection);
      plane_.let_go(connection);
    }
    plane_.discard(id);
    serve(common.port);
  }

  DataPlane& plane_;
  const RoceSettings& settings_;
  LosslessPorts ports_;
  bool sprays_;
  std::vector<Flow> flows_;  ///< By connection.
  std::vector<Host> hosts_;
};

}  // namespace

std::unique_ptr<PacketTransport> make_roce(DataPlane& plane) {
  return std::make_unique<RoceTransport>(plane);
}

}  // namespace astra::backends
