#include "simulation/analysis/link_use.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace astra::simulation {

using topologies::Topology;

std::vector<LinkUse> link_use(const Topology& topology, const Fabric& fabric,
                              std::span<const topologies::LinkId> links,
                              std::span<const double> bytes, std::span<const Payload> payload) {
  std::vector<LinkUse> uses;
  uses.reserve(links.size());
  for (const topologies::LinkId id : links) {
    const topologies::Link link = topology.link(id);
    uses.push_back({id, link.axis, link.bandwidth});
  }
  LinkLoad load{fabric};
  for (std::uint32_t footprint = 0; footprint < bytes.size(); ++footprint) {
    load.add(FootprintId{footprint}, bytes[footprint]);
  }
  load.take([&](ResourceId resource, double carried, double seconds) {
    if (index_of(resource) >= uses.size()) return;
    uses[index_of(resource)].bytes = payload.empty() ? carried : 0;
    uses[index_of(resource)].busy = seconds;
  });
  const std::span<const topologies::Axis> axes = topology.axes();
  for (std::uint32_t footprint = 0; footprint < payload.size(); ++footprint) {
    if (bytes[footprint] == 0) continue;
    const Payload& each = payload[footprint];
    for_each_load(fabric, FootprintId{footprint}, [&](ResourceId resource, double weight) {
      if (index_of(resource) >= uses.size()) return;
      LinkUse& use = uses[index_of(resource)];
      use.bytes += weight * (axes[use.axis].within_node ? each.within_node : each.between_nodes);
    });
  }
  return uses;
}

std::vector<AxisUse> axis_use(const Topology& topology, std::span<const LinkUse> links) {
  std::vector<AxisUse> axes;
  for (const topologies::Axis& axis : topology.axes()) axes.push_back({axis.name});
  std::vector<const LinkUse*> busiest(axes.size());
  for (const LinkUse& use : links) {
    if (!topology.is_limit(use.link)) axes[use.axis].bytes += use.bytes * use.count;
    const LinkUse*& most = busiest[use.axis];
    if (most == nullptr ? use.seconds() > 0 : use.is_busier_than(*most)) most = &use;
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis].bytes = std::round(axes[axis].bytes);
    if (busiest[axis] == nullptr) continue;
    const auto [src, dst] = topology.link_ends(busiest[axis]->link);
    axes[axis].busiest_link = fmt::format("{} -> {}", src, dst);
    axes[axis].busiest_link_time = from_seconds(busiest[axis]->seconds());
  }
  return axes;
}

void move_detoured(const Topology& topology, const Fabric& fabric,
                   std::span<const DetouredBytes> detoured, std::span<const double> bytes,
                   std::span<const Payload> payload, std::span<LinkUse> links,
                   std::span<AxisUse> axes) {
  for (const DetouredBytes& moved : detoured) {
    const std::uint32_t footprint = index_of(moved.footprint);
    const double whole = bytes[footprint];
    if (whole == 0) continue;
    const Payload each = payload.empty() ? Payload{whole, whole} : payload[footprint];
    for (const auto& [path, sign] : {std::pair{moved.from, -1.0}, std::pair{moved.to, 1.0}}) {
      for (const Load& load : fabric.loads(path)) {
        LinkUse& use = links[index_of(load.resource)];
        const double carried = sign * moved.bytes * load.weight;
        use.busy += carried / static_cast<double>(use.bandwidth.bytes_per_second);
        use.bytes +=
            carried / whole *
            (topology.axes()[use.axis].within_node ? each.within_node : each.between_nodes);
      }
    }
  }
  for (LinkUse& use : links) {
    use.bytes = std::max(std::round(use.bytes), 0.0);
    if (use.bytes == 0) use.busy = 0;
  }
  std::vector<AxisUse> corrected = axis_use(topology, links);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    corrected[axis].collisions = axes[axis].collisions;
    axes[axis] = std::move(corrected[axis]);
  }
}

void count_collisions(std::span<const LinkUse> hashed, std::span<const AxisUse> sprayed,
                      std::span<AxisUse> axes) {
  constexpr double kBeyondRounding = 1.001;
  for (const LinkUse& use : hashed) {
    if (use.seconds() >
        kBeyondRounding * to_seconds(sprayed[use.axis].busiest_link_time + Time{1})) {
      ++axes[use.axis].collisions;
    }
  }
}

}  // namespace astra::simulation
