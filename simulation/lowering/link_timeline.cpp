#include "simulation/lowering/link_timeline.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "astra_core/engine/speed_profile.hpp"
#include "topologies/routing/faults.hpp"

namespace astra::simulation {

using topologies::LinkFault;
using topologies::TimedFault;

namespace {

/// The changes of a cable's speed under its faults.
std::vector<Since<double>> speeds_under(std::span<const TimedFault* const> faults) {
  std::vector<SpeedProfile::Interval> intervals;
  intervals.reserve(faults.size());
  for (const TimedFault* fault : faults) {
    intervals.push_back({.start = fault->start, .end = fault->end, .speed = fault->fault.speed});
  }
  const SpeedProfile profile{intervals};
  std::vector<Since<double>> speeds;
  for (const SpeedProfile::Interval& step : profile.steps()) {
    if (step.speed == (speeds.empty() ? 1 : speeds.back().value)) continue;
    speeds.push_back({.time = step.start, .value = step.speed});
  }
  return speeds;
}

}  // namespace

LinkTimeline::LinkTimeline(const topologies::NetworkSpec& network) : network_{network} {
  std::map<std::pair<std::string, std::string>, std::vector<const TimedFault*>> by_cable;
  for (const TimedFault& timed : network.timed_faults) {
    by_cable[topologies::cable_key(timed.fault.first, timed.fault.second)].push_back(&timed);
  }
  for (const auto& [key, faults] : by_cable) {
    Cable& cable = cables_[key] = {faults.front()->fault, speeds_under(faults)};
    cable.name.speed = 1;
  }
  for (const LinkFault& fault : network.faults) {
    const auto found = cables_.find(topologies::cable_key(fault.first, fault.second));
    if (found != cables_.end()) found->second.name.speed = fault.speed;
  }
}

std::span<const Since<double>> LinkTimeline::speeds(const topologies::Topology& topology,
                                                    topologies::LinkId link) const {
  if (empty()) return {};
  const auto [first, second] = topology.link_ends(link);
  const auto found = cables_.find(topologies::cable_key(first, second));
  if (found == cables_.end()) return {};
  return found->second.speeds;
}

// Only adaptive routing sees that a link is slow.
bool LinkTimeline::is_known(double speed) const {
  return speed == 0 || (speed != 1 && network_.routing == topologies::Routing::adaptive);
}

bool LinkTimeline::moves_routes(std::span<const Since<double>> speeds) const {
  return std::ranges::any_of(speeds, [&](const auto& speed) { return is_known(speed.value); });
}

std::vector<Since<std::vector<LinkFault>>> LinkTimeline::known_faults() const {
  std::set<Time> times;
  for (const auto& [key, cable] : cables_) {
    if (!moves_routes(cable.speeds)) continue;
    for (const Since<double>& speed : cable.speeds) times.insert(speed.time);
  }
  std::vector<Since<std::vector<LinkFault>>> states;
  for (const Time time : times) {
    std::vector<LinkFault> faults;
    for (const auto& [key, cable] : cables_) {
      const double speed = value_at(cable.speeds, time, 1.0);
      if (is_known(speed)) faults.emplace_back(cable.name).speed *= speed;
    }
    states.push_back({checked_sum(time, network_.reroute_delay), std::move(faults)});
  }
  return states;
}

Bandwidth at_speed(Bandwidth usual, double speed) {
  if (speed == 0) return {};
  return {std::llround(std::max(static_cast<double>(usual.bytes_per_second) * speed, 1.0))};
}

}  // namespace astra::simulation
