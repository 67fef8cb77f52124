#include "backends/packet/shortcuts/steady_skipper.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>

#include "backends/packet/shortcuts/steady_rates.hpp"

namespace astra::backends {
namespace {

/// An open flow that is in no partition.
constexpr std::uint32_t kLooseFlow = kNone - 1;
/// In round trips: before a partition's first sample, and between its first few.
constexpr std::int64_t kSettlingTrips = 3;
constexpr std::int64_t kSamplingTrips = 3;
/// A skip is at most so many times its partition's age, so that a slow drift is still seen.
constexpr std::int64_t kMostGrowth = 16;
/// Where rates wander, a skip is at most so many times the two periods for which they were watched.
constexpr double kMostStretch = 10;
/// A flow that sends fewer packets in a period has had too few ACKs for its window to settle.
constexpr double kLeastWanderingPackets = 100;
/// Events that are played for each port that the forming of partitions visits.
constexpr std::int64_t kEventsPerVisit = 4;

std::int64_t signals_of(std::span<const PortCounts> ports) {
  std::int64_t signals = 0;
  for (const PortCounts& port : ports) signals += port.tally.signals();
  return signals;
}

}  // namespace

SteadySkipper::SteadySkipper(DataPlane& plane, PacketTransport& transport)
    : plane_{plane}, transport_{transport}, by_port_(plane.ports.size(), kNone) {}

const std::vector<std::uint32_t>& SteadySkipper::ports_of(std::uint32_t connection) {
  const Connection& flow = plane_.connections[connection];
  if (plane_.graph.forwarding == Forwarding::by_flow) {
    ports_ = plane_.path_of(flow);
    data_ports_ = ports_.size();
    for (const std::uint32_t port : plane_.routes.path(flow.back, flow.hash))
      ports_.push_back(port);
  } else {
    ports_.assign(1, flow.port);
    plane_.routes.add_ports(flow.onward, ports_);
    data_ports_ = ports_.size();
    plane_.routes.add_ports(flow.back, ports_);
  }
  transport_.add_coupled_ports(ports_);
  return ports_;
}

// Colour refinement: a port is known by its class and its flows, and a flow by its cap and its
// ports.
std::vector<std::uint64_t> SteadySkipper::kinds_of(const Partition& partition) {
  constexpr int kRounds = 3;
  std::vector<std::uint64_t> kinds;
  kinds.reserve(partition.flows.size());
  for (const std::uint32_t flow : partition.flows) {
    kinds.push_back(static_cast<std::uint64_t>(plane_.connections[flow].pace.count()));
  }
  std::vector<std::uint64_t> colours(plane_.ports.size());
  for (int round = 0; round < kRounds; ++round) {
    const auto for_each_use = [&](const auto& visit) {
      for (std::size_t flow = 0; flow < kinds.size(); ++flow) {
        const std::vector<std::uint32_t>& ports = ports_of(partition.flows[flow]);
        for (std::size_t index = 0; index < ports.size(); ++index) {
          visit(kinds[flow], ports[index], index < data_ports_ ? 1U : 2U);
        }
      }
    };
    for_each_use([&](auto kind, auto port, auto role) { colours[port] += mix(kind, role); });
    for_each_use([&](auto& kind, auto port, auto role) {
      kind += mix(mix(colours[port], plane_.ports[port].port_class), role);
    });
  }
  return kinds;
}

void SteadySkipper::note_open(std::uint32_t connection) {
  if (connection >= by_flow_.size()) by_flow_.resize(connection + 1, kNone);
  by_flow_[connection] = kLooseFlow;
  ++loose_;
  if (live_.empty()) return;
  for (const std::uint32_t port : ports_of(connection)) {
    if (by_port_[port] != kNone) dissolve(by_port_[port]);
  }
}

void SteadySkipper::note_close(std::uint32_t connection) {
  if (by_flow_[connection] != kLooseFlow) dissolve(by_flow_[connection]);
  by_flow_[connection] = kNone;
  --loose_;
}

void SteadySkipper::dissolve(std::uint32_t partition) {
  Partition& record = partitions_[partition];
  if (!record.rates.empty()) resume(record);
  for (const std::uint32_t port : record.ports) by_port_[port] = kNone;
  for (const std::uint32_t flow : record.flows) by_flow_[flow] = kLooseFlow;
  loose_ += std::ssize(record.flows);
  record = {.serial = record.serial + 1};
  std::erase(live_, partition);
  partitions_.release(partition);
}

void SteadySkipper::dissolve_all() {
  while (!live_.empty()) dissolve(live_.back());
}

// A loose flow shares no port with a partition, since its start would have dissolved that.
void SteadySkipper::form_partitions() {
  boost::disjoint_sets_with_storage<> sets{by_flow_.size()};
  std::vector<std::uint32_t> ports;
  std::int64_t visits = std::ssize(by_flow_);
  for (std::uint32_t flow = 0; flow < by_flow_.size(); ++flow) {
    if (by_flow_[flow] != kLooseFlow) continue;
    std::uint32_t joined = flow;
    for (const std::uint32_t port : ports_of(flow)) {
      std::uint32_t& first_flow = by_port_[port];
      if (first_flow == kNone) {
        first_flow = flow;
        ports.push_back(port);
      } else if (first_flow != joined) {
        sets.union_set(std::size_t{flow}, std::size_t{joined = first_flow});
      }
    }
    visits += std::ssize(ports_);
  }
  next_forming_ = plane_.events_played + (kEventsPerVisit * visits);

  std::vector<std::uint32_t> by_root(by_flow_.size(), kNone);
  for (std::uint32_t flow = 0; flow < by_flow_.size(); ++flow) {
    if (by_flow_[flow] != kLooseFlow) continue;
    std::uint32_t& partition = by_root[sets.find_set(std::size_t{flow})];
    if (partition == kNone) {
      live_.push_back(partition = partitions_.acquire());
      Partition& fresh = partitions_[partition];
      fresh.born = plane_.now;
      fresh.period = kSamplingTrips * plane_.network_round_trip;
      fresh.next_sample = plane_.now + (kSettlingTrips * plane_.network_round_trip);
    }
    partitions_[partition].flows.push_back(flow);
    by_flow_[flow] = partition;
  }
  for (const std::uint32_t port : ports) {
    by_port_[port] = by_flow_[by_port_[port]];
    partitions_[by_port_[port]].ports.push_back(port);
  }
  loose_ = 0;
}

void SteadySkipper::take_sample(Partition& partition) {
  if (partition.samples.size() == 3) partition.samples.erase(partition.samples.begin());
  Sample& sample = partition.samples.emplace_back(Sample{plane_.now});
  for (const std::uint32_t flow : partition.flows) {
    sample.flows.push_back(
        {.packets = plane_.connections[flow].next, .time = plane_.connections[flow].last_sent});
  }
  for (const std::uint32_t port : partition.ports) {
    sample.ports.push_back(plane_.counts_of(port));
    sample.queued_bytes += plane_.ports[port].data_bytes;
  }
  partition.next_sample = plane_.now + partition.period;
}

void SteadySkipper::look() {
  if (loose_ > 0 && plane_.events_played >= next_forming_) form_partitions();
  bool has_new_skip = false;
  for (const std::uint32_t number : live_) {
    Partition& partition = partitions_[number];
    if (plane_.now < partition.next_sample) continue;
    take_sample(partition);
    if (partition.samples.size() < 3) continue;
    if (const Time length = choose_skip(partition); length > Time{}) {
      plane_.schedule(plane_.now + length, PacketEventKind::skip_end, number, partition.serial);
      partition.next_sample = Time::max();
      has_new_skip = true;
    } else {
      partition.period += partition.period / 4;  // Longer periods average more noise away.
    }
  }
  if (has_new_skip) set_events_aside();
}

bool SteadySkipper::queues_are_level(const Partition& partition) const {
  constexpr double kMostGrowthShare = 0.005;
  const Sample& first = partition.samples.front();
  const Sample& last = partition.samples.back();
  double packets = 0;
  for (std::size_t flow = 0; flow < last.flows.size(); ++flow) {
    packets += 1 + (kMostGrowthShare * (last.flows[flow].packets - first.flows[flow].packets));
  }
  if (static_cast<double>(std::abs(last.queued_bytes - first.queued_bytes)) >
      packets * plane_.sizes.full()) {
    return false;
  }
  for (std::size_t port = 0; port < last.ports.size(); ++port) {
    if (!transport_.can_stay(partition.ports[port]) ||
        last.ports[port].tally.pauses != first.ports[port].tally.pauses) {
      return false;
    }
  }
  return true;
}

Time SteadySkipper::choose_skip(Partition& partition) {
  const std::vector<Sample>& samples = partition.samples;
  double length = static_cast<double>((plane_.now - partition.born).count()) * kMostGrowth;
  std::array<std::vector<double>, 2> measured;
  for (std::size_t index = 0; index < partition.flows.size(); ++index) {
    for (std::size_t period = 0; period < measured.size(); ++period) {
      const Position from = samples[period].flows[index];
      const Position to = samples[period + 1].flows[index];
      if (to.time == from.time) return {};
      measured[period].push_back((to.packets - from.packets) /
                                 static_cast<double>((to.time - from.time).count()));
    }
    const Time end = transport_.balanced_until(partition.flows[index], samples.front().time);
    length = std::min(length, static_cast<double>((end - plane_.now).count()));
  }
  // No flow may end within the skip.
  const auto fit = [&](std::span<const double> rates) {
    double most = length;
    for (std::size_t index = 0; index < partition.flows.size(); ++index) {
      const Connection& flow = plane_.connections[partition.flows[index]];
      most = std::min(most, (flow.packets - flow.next - 2.0) / rates[index]);
    }
    return most;
  };
  const auto period = static_cast<double>(partition.period.count());
  if (fit(measured[1]) < period || !queues_are_level(partition)) return {};

  // Marks and trims are random, and rates that they steer agree in two periods only by chance.
  std::optional<std::vector<double>> rates;
  if (signals_of(samples.front().ports) == signals_of(samples.back().ports)) {
    rates = steady_rates(measured[0], measured[1]);
  }
  if (!rates) {
    if (std::ranges::max(measured[1]) * period < kLeastWanderingPackets) return {};
    const auto watched = static_cast<double>((plane_.now - samples.front().time).count());
    length = std::min(length, kMostStretch * watched);
    if (partition.kinds.empty()) partition.kinds = kinds_of(partition);
    rates = wandering_rates(measured[0], measured[1], partition.kinds, fit(measured[1]) / watched);
    if (!rates) return {};
  }
  length = fit(*rates);
  if (length < period) return {};
  partition.rates = std::move(*rates);
  return from_picoseconds(length);
}

void SteadySkipper::set_events_aside() {
  using Kind = PacketEventKind;
  const auto owner = [&](const EventLanes::KindedEvent& item) -> Partition* {
    const std::uint32_t subject = item.event.subject;
    std::uint32_t number = kNone;
    if (item.kind == Kind::arrival) number = by_port_[plane_.packets[subject].came_by];
    if (item.kind == Kind::departure || item.kind == Kind::wake) number = by_port_[subject];
    if (item.kind == Kind::timer) number = by_flow_[subject];
    if (number >= kLooseFlow || partitions_[number].rates.empty()) return nullptr;
    return &partitions_[number];
  };
  for (const EventLanes::KindedEvent& item :
       plane_.events.extract([&](const auto& one) { return owner(one) != nullptr; })) {
    owner(item)->events.push_back(item);
  }
}

void SteadySkipper::resume(Partition& partition) {
  const Sample& first = partition.samples.front();
  const Sample& last = partition.samples.back();
  const Time length = plane_.now - last.time;
  for (std::size_t index = 0; index < partition.flows.size(); ++index) {
    Connection& flow = plane_.connections[partition.flows[index]];
    const std::int64_t packets =
        std::llround(partition.rates[index] * static_cast<double>(length.count()));
    flow.packets -= static_cast<std::uint32_t>(packets);
    flow.last_sent += length;
    flow.paced_until += length;
    transport_.put_off(partition.flows[index], length);
    plane_.totals.skipped += packets;
    plane_.totals.delivered.count += packets * plane_.sizes.payload;
  }
  for (std::size_t index = 0; index < partition.ports.size(); ++index) {
    // A packet is counted as it starts to leave, so a busy port can seem to beat its rate.
    const std::uint32_t port = partition.ports[index];
    const PortCounts counts = last.ports[index].since(first.ports[index]);
    const Time measured =
        std::max(last.time - first.time, Bytes{counts.wire_bytes} / plane_.class_of(port).rate);
    plane_.credit(port, counts, to_seconds(length) / to_seconds(measured));
    transport_.put_off_port(port, length);
  }
  plane_.events.insert(partition.events, length);
  partition.events.clear();
  partition.rates.clear();
  partition.samples.clear();
}

void SteadySkipper::end_skip(std::uint32_t partition, std::uint32_t serial) {
  Partition& record = partitions_[partition];
  if (record.serial != serial) return;
  resume(record);
  take_sample(record);
}

}  // namespace astra::backends
