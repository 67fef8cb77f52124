#include "simulation/analysis/counted.hpp"

#include <fmt/core.h>

#include "backends/counters.hpp"

namespace astra {

void use_counters(const NetworkCounters& counters, std::span<AxisUse> axes) {
  for (AxisUse& axis : axes) {
    axis.busiest_link.clear();
    axis.busiest_link_time = {};
    axis.collisions =
        0;  // Those were of the fluid's hash. The links' queues tell of the real ones.
  }
  for (const LinkCounters& link : counters.links) {
    AxisUse& axis = axes[link.axis];
    if (link.busy() <= axis.busiest_link_time) continue;
    axis.busiest_link = fmt::format("{} -> {}", link.src, link.dst);
    axis.busiest_link_time = link.busy();
  }
}

void use_counters(Result& result) {
  if (!result.counters) return;
  use_counters(*result.counters, result.axes);
  std::vector<LinkRow>& rows = result.explanation.links;
  if (rows.empty()) return;
  rows.clear();
  for (const LinkCounters& link : result.counters->links) {
    rows.push_back(
        {link.src, link.dst, link.axis, link.bandwidth, link.payload_bytes, link.busy()});
  }
}

}  // namespace astra
