#include "simulation/lowering/lowered_link_use.hpp"

namespace astra::simulation {

std::vector<LinkUse> link_use_of(const topologies::Topology& topology, const Lowered& lowered) {
  const Fabric& fabric = lowered.graph.fabric;
  if (!lowered.slice)
    return link_use(topology, fabric, lowered.links, lowered.bytes, lowered.payload);

  // The slices together load all the links of an orbit alike, so each has the mean of the orbit.
  const Slice& slice = *lowered.slice;
  const auto axes = topology.axes();
  std::vector<LinkUse> uses = link_use(topology, fabric, lowered.links, {});
  for (std::uint32_t footprint = 0; footprint < lowered.bytes.size(); ++footprint) {
    const Payload& payload = lowered.payload[footprint];
    const auto add = [&](const Load& load, std::uint32_t links) {
      LinkUse& use = uses[index_of(load.resource)];
      const double weight = load.weight * links / slice.orbits[index_of(load.resource)].size;
      use.bytes +=
          weight * (axes[use.axis].within_node ? payload.within_node : payload.between_nodes);
      use.busy +=
          weight * lowered.bytes[footprint] / static_cast<double>(use.bandwidth.bytes_per_second);
    };
    for_each_counted_load(fabric, FootprintId{footprint}, &slice, add);
  }
  for (const auto figure : {&LinkUse::bytes, &LinkUse::busy}) {
    slice.sum_by_orbit([&](std::uint32_t resource) -> double& { return uses[resource].*figure; });
  }
  for (std::uint32_t resource = 0; resource < uses.size(); ++resource) {
    uses[resource].count = slice.links_counted(resource);
  }
  return uses;
}

}  // namespace astra::simulation
