#include "simulation/analysis/link_use.hpp"

#include <fmt/core.h>

namespace astra {

std::vector<LinkUse> link_use(const Fabric& fabric, std::span<const LinkId> links,
                              std::span<const double> bytes) {
  std::vector<LinkUse> uses(links.size());
  for (std::uint32_t footprint = 0; footprint < bytes.size(); ++footprint) {
    const std::uint32_t paths = fabric.equal_paths(FootprintId{footprint});
    for (std::uint32_t path = 0; path < paths; ++path) {
      for (const Load& load : fabric.loads(FootprintId{footprint + path})) {
        uses[index_of(load.resource)].bytes += bytes[footprint] * load.weight / paths;
      }
    }
  }
  for (std::size_t index = 0; index < uses.size(); ++index) {
    uses[index].link = links[index];
    uses[index].seconds = uses[index].bytes /
                          static_cast<double>(fabric.resources()[index].capacity.bytes_per_second);
  }
  return uses;
}

std::vector<AxisUse> axis_use(const Topology& topology, std::span<const LinkUse> links) {
  std::vector<AxisUse> axes;
  for (const Axis& axis : topology.axes()) axes.push_back({axis.name});
  std::vector<LinkUse> busiest(axes.size());
  for (const LinkUse& use : links) {
    const std::uint32_t axis = topology.link(use.link).axis;
    axes[axis].bytes += use.bytes;
    if (use.seconds > busiest[axis].seconds) busiest[axis] = use;
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (busiest[axis].bytes == 0) continue;
    const auto [src, dst] = topology.link_ends(busiest[axis].link);
    axes[axis].busiest_link = fmt::format("{} -> {}", src, dst);
    axes[axis].busiest_link_time = from_seconds(busiest[axis].seconds);
  }
  return axes;
}

void count_collisions(const Topology& topology, std::span<const LinkUse> hashed,
                      std::span<const AxisUse> sprayed, std::span<AxisUse> axes) {
  constexpr double kBeyondRounding = 1.001;
  for (const LinkUse& use : hashed) {
    const std::uint32_t axis = topology.link(use.link).axis;
    if (use.seconds > kBeyondRounding * to_seconds(sprayed[axis].busiest_link_time + Time{1})) {
      ++axes[axis].collisions;
    }
  }
}

}  // namespace astra
