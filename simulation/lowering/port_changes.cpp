#include "simulation/lowering/port_changes.hpp"

#include <algorithm>
#include <set>

#include "simulation/lowering/link_timeline.hpp"

namespace astra::simulation {

using backends::PortChange;

namespace {

void add_port_changes(std::uint32_t number, const backends::OutputPort& port,
                      const std::vector<Since<double>>& speeds, Time reroute_delay,
                      std::vector<PortChange>& changes) {
  std::set<Time> times;
  for (const Since<double>& speed : speeds) {
    times.insert({speed.time, checked_sum(speed.time, reroute_delay)});
  }
  for (const Time time : times) {
    const double speed = value_at(speeds, time, 1.0);
    const auto next = std::ranges::upper_bound(speeds, time, {}, &Since<double>::time);
    Time down_until{};
    if (speed == 0 && next != speeds.end()) {
      down_until = next->time;
    } else if (speed == 0) {
      // The packets that a dead port holds go on once switches avoid it, as if sent again.
      down_until = port.fluid ? Time::max() : speeds.back().time + reroute_delay;
    }
    changes.push_back({.time = time,
                       .port = number,
                       .rate = speed == 0 ? port.rate : at_speed(port.rate, speed),
                       .down_until = down_until,
                       .is_avoided = value_at(speeds, time - reroute_delay, 1.0) == 0});
  }
}

}  // namespace

std::vector<PortChange> port_changes(const topologies::NetworkSpec& network,
                                     const topologies::Topology& topology,
                                     std::span<const backends::OutputPort> ports) {
  const LinkTimeline timeline{network};
  std::vector<PortChange> changes;
  for (std::uint32_t port = 0; port < ports.size() && !timeline.empty(); ++port) {
    const auto speeds = timeline.speeds(topology, topologies::LinkId{ports[port].link});
    add_port_changes(port, ports[port], {speeds.begin(), speeds.end()}, network.reroute_delay,
                     changes);
  }
  std::ranges::stable_sort(changes, {}, &PortChange::time);
  return changes;
}

}  // namespace astra::simulation
