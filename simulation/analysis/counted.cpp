#include "simulation/analysis/counted.hpp"

#include <cmath>

#include <fmt/core.h>

#include "backends/counters.hpp"

namespace astra::simulation {

std::vector<LinkUse> use_counters(const backends::NetworkCounters& counters,
                                  std::span<AxisUse> axes) {
  for (AxisUse& axis : axes) {
    axis.busiest_link.clear();
    axis.busiest_link_time = {};
    axis.collisions = 0;  // Those came from the fluid model's hash, and not the packets'.
  }
  std::vector<double> counted(axes.size());
  for (const backends::LinkCounters& link : counters.links)
    counted[link.axis] += link.payload_bytes;

  std::vector<LinkUse> uses;
  for (const backends::LinkCounters& link : counters.links) {
    // To a port, a library's overhead and a packet that is sent again are payload too. The axis's
    // true payload is known, and the counts say how it was spread.
    AxisUse& axis = axes[link.axis];
    const double share = link.payload_bytes == 0 ? 0 : link.payload_bytes / counted[link.axis];
    uses.push_back({.link = topologies::LinkId{link.link},
                    .axis = link.axis,
                    .bandwidth = link.bandwidth,
                    .bytes = std::round(share * axis.bytes),
                    .busy = to_seconds(link.busy())});
    if (link.busy() <= axis.busiest_link_time) continue;
    axis.busiest_link = fmt::format("{} -> {}", link.src, link.dst);
    axis.busiest_link_time = link.busy();
  }
  return uses;
}

}  // namespace astra::simulation
