#include "simulation/lowering/port_changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "simulation/lowering/via.hpp"

namespace astra {
namespace {

void add_port_changes(std::uint32_t port, Bandwidth rate, std::span<const TimedFault* const> faults,
                      std::vector<PortChange>& changes) {
  std::set<Time> times;
  for (const TimedFault* fault : faults) times.insert({fault->start, fault->end});
  times.erase(Time::max());
  // Backwards, so that the end of an outage is known at its start.
  Time up_at{};
  for (auto time = times.rbegin(); time != times.rend(); ++time) {
    double speed = 1;
    bool is_down = false;
    for (const TimedFault* fault : faults) {
      if (*time < fault->start || *time >= fault->end) continue;
      is_down = is_down || fault->fault.speed == 0;
      if (fault->fault.speed != 0) speed *= fault->fault.speed;
    }
    if (!is_down) up_at = *time;
    const double slowed = static_cast<double>(rate.bytes_per_second) * speed;
    changes.push_back({*time, port, {std::llround(std::clamp(slowed, 1.0, 0x1p61))}, up_at});
  }
}

}  // namespace

std::vector<PortChange> port_changes(std::span<const TimedFault> faults, const Topology& topology,
                                     std::span<const OutputPort> ports) {
  if (faults.empty()) return {};
  const VertexNames names{topology};
  std::map<std::uint32_t, std::vector<const TimedFault*>> by_port;
  for (const TimedFault& timed : faults) {
    const LinkFault& fault = timed.fault;
    const std::uint32_t first = names.find({fault.first, "a link's end", fault.where});
    const std::uint32_t second = names.find({fault.second, "a link's end", fault.where});
    bool is_found = false;
    for (std::uint32_t port = 0; port < ports.size(); ++port) {
      if (std::minmax(ports[port].from, ports[port].to) != std::minmax(first, second)) continue;
      if (ports[port].fluid) {
        throw InputError{fault.where,
                         fmt::format("the link {}:{} is fluid, and cannot change during a run",
                                     fault.first, fault.second),
                         "add --set transport.fluid=none"};
      }
      by_port[port].push_back(&timed);
      is_found = true;
    }
    if (!is_found) {
      throw InputError{fault.where,
                       fmt::format("no working link joins {} and {}", fault.first, fault.second),
                       "name its two ends as the table of --links does"};
    }
  }
  std::vector<PortChange> changes;
  for (const auto& [port, own] : by_port) add_port_changes(port, ports[port].rate, own, changes);
  std::ranges::stable_sort(changes, {}, &PortChange::time);
  return changes;
}

}  // namespace astra
