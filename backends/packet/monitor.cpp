#include "backends/packet/monitor.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace astra::backends {
namespace {

constexpr std::int64_t kQueueSlices = 256;
/// Events that are played for each port that a sample reads, and for each packet of a census.
constexpr std::int64_t kEventsPerPort = 8;
constexpr std::int64_t kEventsPerPacket = 160;
constexpr std::size_t kMostInterferences = 20;

}  // namespace

PacketMonitor::PacketMonitor(const DataPlane& plane)
    : plane_{plane},
      slice_{std::max<Time>(plane.network_round_trip / 4, 100ns)},
      depths_(plane.ports.size()) {
  std::vector<bool> is_used(plane.ports.size());
  for (const NextHop& hop : plane.routes.all()) is_used[hop.port] = true;
  for (std::uint32_t port = 0; port < is_used.size(); ++port) {
    if (is_used[port]) used_ports_.push_back(port);
  }
}

void PacketMonitor::sample(std::uint32_t connections) {
  if (plane_.events_played < next_sample_) return;
  next_sample_ += kEventsPerPort * std::ssize(used_ports_);
  while (plane_.now / slice_ >= kQueueSlices) {
    slice_ *= 2;
    for (std::vector<float>& depths : depths_) {
      for (std::size_t index = 0; index < depths.size(); ++index) {
        depths[index / 2] = std::max(std::exchange(depths[index], 0.0F), depths[index / 2]);
      }
      depths.resize((depths.size() + 1) / 2);
    }
  }
  std::vector<std::uint32_t> deep_ports;
  for (const std::uint32_t port : used_ports_) {
    // A packet or two wait at any busy port.
    const PortState& state = plane_.ports[port];
    if (state.data_bytes <= (state.paused ? 0 : 2 * std::int64_t{plane_.sizes.full()})) continue;
    deep_ports.push_back(port);
    record_depth(port);
  }
  unblamed_ += plane_.now - std::exchange(sampled_at_, plane_.now);
  if (plane_.events_played >= next_census_) assign_blame(deep_ports, connections);
}

void PacketMonitor::record_depth(std::uint32_t port) {
  std::vector<float>& depths = depths_[port];
  depths.resize(static_cast<std::size_t>(plane_.now / slice_) + 1);
  for (float& depth : std::span{depths}.subspan(static_cast<std::size_t>(sampled_at_ / slice_))) {
    depth = std::max(depth, static_cast<float>(plane_.ports[port].data_bytes));
  }
}

// A queue's wait is charged to the class that has the most packets in it. A port that gets paused
// is held up, between pauses too, by the queue in which most of what it sent now lies, and so on.
void PacketMonitor::assign_blame(const std::vector<std::uint32_t>& deep_ports,
                                 std::uint32_t connections) {
  const auto largest = [](const Census& census) {
    return std::ranges::max_element(census, {}, &Census::value_type::second)->first;
  };
  std::map<std::uint32_t, Census> classes;            // By port.
  std::unordered_map<std::uint32_t, Census> holders;  // By paused port: where its packets lie.
  std::int64_t walked = 0;
  for (const std::uint32_t port : deep_ports) {
    for (std::uint32_t id = plane_.ports[port].data.head; id != kNone; ++walked) {
      const Packet& packet = plane_.packets[id];
      if (packet.payload > 0) ++classes[port][plane_.connections[packet.connection].traffic_class];
      if (plane_.tallies[packet.came_by].pauses > 0) ++holders[packet.came_by][port];
      id = packet.next;
    }
  }
  // A host makes packets only as it sends them, so a pause there holds up all that a flow has left.
  for (std::uint32_t id = 0; id < connections && !holders.empty(); ++id, ++walked) {
    const Connection& flow = plane_.connections[id];
    if (flow.next == flow.packets || !plane_.ports[flow.port].paused) continue;
    classes[flow.port][flow.traffic_class] += flow.packets - flow.next;
  }
  next_census_ += kEventsPerPacket * walked;
  const double seconds = to_seconds(std::exchange(unblamed_, Time{}));
  for (const auto& [port, waiting] : classes) {
    std::uint32_t root = port;
    for (std::size_t steps = 0; steps < holders.size() && holders.contains(root); ++steps) {
      root = largest(holders[root]);
    }
    const std::uint32_t culprit = largest(classes.contains(root) ? classes.at(root) : waiting);
    for (const auto& [victim, count] : waiting) {
      Blame& blame = blame_[{victim, culprit, root}];
      blame.waited += seconds * static_cast<double>(count);
      blame.paused += root == port ? 0 : seconds * static_cast<double>(count);
    }
  }
}

void PacketMonitor::add_flow(const FlowRecord& flow, std::uint32_t traffic_class) {
  flow_times_.push_back(flow.finish - flow.start);
  packets_[traffic_class] += plane_.sizes.packets_for(flow.size);
  if (!plane_.graph.transport.fct_output_file.empty()) flows_.push_back(flow);
}

std::vector<Interference> PacketMonitor::interference(
    const std::vector<std::uint32_t>& link_of) const {
  std::vector<Interference> pairs;
  for (auto entry = blame_.begin(); entry != blame_.end();) {
    const auto [victim, culprit, first_port] = entry->first;
    Blame sum;
    auto worst = entry;
    for (const auto end = blame_.lower_bound({victim, culprit, kNone}); entry != end; ++entry) {
      sum = {.waited = sum.waited + entry->second.waited,
             .paused = sum.paused + entry->second.paused};
      if (entry->second.waited > worst->second.waited) worst = entry;
    }
    if (sum.waited == 0) continue;
    pairs.push_back(
        {.victim = victim,
         .culprit = culprit,
         .link = link_of[std::get<2>(worst->first)],
         .mean_wait = from_seconds(sum.waited / static_cast<double>(packets_.at(victim))),
         .share_by_pauses = sum.paused / sum.waited});
  }
  std::ranges::stable_sort(pairs, std::greater{}, &Interference::mean_wait);
  pairs.resize(std::min(pairs.size(), kMostInterferences));
  return pairs;
}

NetworkCounters PacketMonitor::finish(const std::vector<double>& fluid_bytes) {
  NetworkCounters counters{.slice = slice_, .packets = plane_.totals};
  std::vector<std::uint32_t> link_of(plane_.ports.size());
  for (std::uint32_t port = 0; port < plane_.ports.size(); ++port) {
    const PortState& state = plane_.ports[port];
    if (state.wire_bytes == 0 && fluid_bytes[port] == 0) continue;
    const OutputPort& link = plane_.graph.ports[port];
    const PortTally& tally = plane_.tallies[port];
    auto [src, dst] = plane_.graph.end_names(port);
    link_of[port] = size32(counters.links);
    counters.links.push_back(
        {.link = link.link,
         .src = std::move(src),
         .dst = std::move(dst),
         .axis = link.axis,
         .bandwidth = link.rate,
         .fluid = link.fluid,
         .payload_bytes = static_cast<double>(state.payload_bytes) + fluid_bytes[port],
         .wire_bytes = static_cast<double>(state.wire_bytes) + fluid_bytes[port],
         .marks = tally.marks,
         .trims = tally.trims,
         .drops = tally.drops,
         .pauses = tally.pauses,
         .paused = tally.paused,
         .deepest_queue = Bytes{state.deepest},
         .queue_bytes = std::move(depths_[port])});
  }
  counters.interference = interference(link_of);
  counters.flow_count = std::ssize(flow_times_);
  if (flow_times_.empty()) return counters;

  std::ranges::sort(flow_times_);
  double seconds = 0;
  for (const Time time : flow_times_) seconds += to_seconds(time);
  counters.mean_flow_time = from_seconds(seconds / static_cast<double>(counters.flow_count));
  for (std::size_t index = 0; index < kFlowPercentiles.size(); ++index) {
    const std::int64_t nearest_rank = ((counters.flow_count * kFlowPercentiles[index]) + 99) / 100;
    counters.flow_times[index] = flow_times_[static_cast<std::size_t>(nearest_rank - 1)];
  }
  counters.flows = std::move(flows_);
  std::ranges::stable_sort(counters.flows, {}, &FlowRecord::acknowledged);
  return counters;
}

}  // namespace astra::backends
