#include "backends/packet/plane/data_plane.hpp"

#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace astra::backends {
namespace {

/// ns-3's clock counts nanoseconds. That is followed only where it hardly changes a port's rate.
bool keeps_whole_nanoseconds(const TransportSettings& transport, PortClass kind) {
  constexpr double kMostError = 0.02;
  if (transport.kind != TransportKind::roce || !transport.roce.whole_nanoseconds) return false;
  const std::uint32_t full = transport.sizes().full();
  const double exact = to_seconds(kind.time_of(full, kind.rate));
  kind.rounds = true;
  return std::abs(to_seconds(kind.time_of(full, kind.rate)) - exact) <= kMostError * exact;
}

}  // namespace

DataPlane::DataPlane(const PortGraph& port_graph, RouteTable& table)
    : graph{port_graph},
      routes{table},
      sizes{graph.transport.sizes()},
      is_adaptive{graph.forwarding == Forwarding::adaptive},
      ports(graph.ports.size()),
      random{graph.seed, 1},
      tallies(graph.ports.size()),
      longest_route{table.longest_route()},
      network_round_trip{round_trip(longest_route)},
      grades_(is_adaptive ? graph.ports.size() : 0) {
  std::map<std::tuple<Bandwidth, Bandwidth, Time, Time>, std::uint32_t> numbers;
  const auto class_for = [&](const OutputPort& cable, Bandwidth rate, Time down_until) {
    const auto [entry, is_new] =
        numbers.try_emplace({rate, cable.nominal, cable.latency, down_until}, size32(classes));
    if (is_new) {
      classes.push_back({.rate = rate,
                         .nominal = cable.nominal,
                         .latency = cable.latency,
                         .down_until = down_until});
      classes.back().rounds = keeps_whole_nanoseconds(graph.transport, classes.back());
    }
    return entry->second;
  };
  for (std::uint32_t port = 0; port < ports.size(); ++port) {
    ports[port].port_class = class_for(graph.ports[port], graph.ports[port].rate, {});
  }
  for (const auto& [time, port, rate, down_until, is_avoided] : graph.changes) {
    changed_classes.push_back(
        class_for(graph.ports[port], rate, down_until > time ? down_until : Time{}));
  }
  choose_lanes();
}

// The lanes go to the delays that the most hops of routes have.
void DataPlane::choose_lanes() {
  using Kind = PacketEventKind;
  std::vector<std::int64_t> hops(classes.size());
  for (const NextHop& hop : routes.all()) ++hops[ports[hop.port].port_class];
  std::map<EventLanes::FixedDelay, std::int64_t> uses;
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const PortClass& kind = classes[index];
    if (hops[index] == 0) continue;
    uses[{kind.latency, Kind::arrival}] += 2 * hops[index];
    uses[{kind.time_of(sizes.full(), kind.rate), Kind::departure}] += hops[index];
    uses[{kind.time_of(sizes.ack, kind.rate), Kind::departure}] += hops[index];
  }
  std::vector<EventLanes::FixedDelay> delays;
  delays.reserve(uses.size());
  for (const auto& entry : uses) delays.push_back(entry.first);
  std::ranges::stable_sort(delays, std::greater{}, [&](const auto& delay) { return uses[delay]; });
  delays.resize(std::min<std::size_t>(delays.size(), EventLanes::kLanes));
  events = EventLanes{std::move(delays)};
  for (PortClass& kind : classes) {
    kind.sending = {sending_offset(kind, sizes.ack), sending_offset(kind, sizes.full())};
    if (kind.down_until == Time{}) kind.usual_sizes = {sizes.ack, sizes.full()};
    kind.wire = events.offset(kind.latency, Kind::arrival);
  }
}

EventLanes::Offset DataPlane::sending_offset(const PortClass& kind, std::uint32_t size) const {
  return events.offset(kind.time_to_leave(size, now), PacketEventKind::departure);
}

void DataPlane::schedule(Time time, PacketEventKind kind, std::uint32_t subject,
                         std::uint32_t detail) {
  events.push(now, events.offset(time - now, kind), kind, subject, detail);
}

void DataPlane::report(PlaneReport::Kind kind, std::uint32_t subject, std::uint32_t detail) {
  reports.push_back({.kind = kind, .subject = subject, .detail = detail});
}

void DataPlane::note_last_packet(std::uint32_t connection) {
  const Connection& flow = connections[connection];
  const PortClass& kind = class_of(flow.port);
  schedule(now + kind.time_to_leave(flow.last_payload + sizes.header, now), PacketEventKind::sent,
           connection);
}

PortCounts PortCounts::since(const PortCounts& earlier) const {
  const PortTally& before = earlier.tally;
  return {.wire_bytes = wire_bytes - earlier.wire_bytes,
          .payload_bytes = payload_bytes - earlier.payload_bytes,
          .tally = {.marks = tally.marks - before.marks,
                    .trims = tally.trims - before.trims,
                    .drops = tally.drops - before.drops,
                    .pauses = tally.pauses - before.pauses,
                    .paused = tally.paused - before.paused}};
}

PortCounts DataPlane::counts_of(std::uint32_t port) const {
  return {.wire_bytes = ports[port].wire_bytes,
          .payload_bytes = ports[port].payload_bytes,
          .tally = tallies[port]};
}

void DataPlane::credit(std::uint32_t port, const PortCounts& counts, double times) {
  const auto add = [&](std::int64_t& sum, std::int64_t count) {
    sum += std::llround(static_cast<double>(count) * times);
  };
  add(ports[port].wire_bytes, counts.wire_bytes);
  add(ports[port].payload_bytes, counts.payload_bytes);
  PortTally& tally = tallies[port];
  add(tally.marks, counts.tally.marks);
  add(tally.trims, counts.tally.trims);
  add(tally.drops, counts.tally.drops);
  add(tally.pauses, counts.tally.pauses);
  tally.paused += scaled(counts.tally.paused, times);
}

Time DataPlane::round_trip(std::span<const std::uint32_t> path) const {
  Time time = checked_product(latency_of(graph, path), 2);
  for (const std::uint32_t port : path) {
    time = checked_sum(time, Bytes{sizes.full() + sizes.ack} / graph.ports[port].nominal);
  }
  check_packet_time(checked_product(time, 64));  // Timeouts are some multiple of it.
  return time;
}

std::vector<std::uint32_t> DataPlane::path_of(const Connection& flow) const {
  std::vector<std::uint32_t> path = routes.path(flow.onward, flow.hash);
  path.insert(path.begin(), flow.port);
  return path;
}

// The steps are shares of the port's bandwidth-delay product, which is also NSCC's buffer.
std::uint32_t DataPlane::grade(std::uint32_t port) {
  constexpr Time kKeptFor = 100ns;
  Grade& kept = grades_[port];
  if (now > kept.good_until) {
    const PortState& state = ports[port];
    const double waiting = static_cast<double>(state.data_bytes + state.control_bytes) /
                           static_cast<double>(class_of(port).rate.bytes_per_second);
    const double share = state.paused ? 1 : waiting / to_seconds(network_round_trip);
    kept = {.good_until = now + kKeptFor,
            .value = share < 0.05  ? 0U
                     : share < 0.1 ? 1U
                     : share < 0.2 ? 2U
                                   : 3U};
  }
  return kept.value;
}

std::uint32_t DataPlane::least_loaded(NextHops hops) {
  std::uint32_t best = kNone;
  for (std::uint32_t hop = hops.first; hop < hops.first + hops.count; ++hop) {
    const std::uint32_t value = grade(routes[hop].port);
    if (value < best) best_hops_.clear();
    best = std::min(best, value);
    if (value == best) best_hops_.push_back(hop);
  }
  return best_hops_[random.below(size32(best_hops_))];
}

}  // namespace astra::backends
