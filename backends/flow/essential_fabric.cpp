#include "backends/flow/essential_fabric.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <vector>

#include "astra_core/hash.hpp"

namespace astra {
namespace {

/// For each resource, whether it is the narrowest of those with its footprints and weights.
std::vector<bool> find_essential_resources(const Fabric& fabric) {
  const std::span<const Resource> resources = fabric.resources();
  // Among a million different signatures, the odds that two are equal by chance are 1 in 10^7.
  std::vector<std::uint64_t> signatures(resources.size());
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const std::uint64_t name = mix(0, footprint);
    for (const Load& load : fabric.loads(FootprintId{footprint})) {
      signatures[index_of(load.resource)] += mix(name, std::bit_cast<std::uint64_t>(load.weight));
    }
  }
  std::unordered_map<std::uint64_t, std::uint32_t> narrowest;
  for (std::uint32_t id = 0; id < resources.size(); ++id) {
    std::uint32_t& best = narrowest.try_emplace(signatures[id], id).first->second;
    if (resources[id].capacity < resources[best].capacity) best = id;
  }
  std::vector<bool> is_essential(resources.size());
  for (const auto& [signature, id] : narrowest) is_essential[id] = true;
  return is_essential;
}

/// However many transfers have one footprint, together they get no more than one would alone.
void drop_resources_with_room(const Fabric& fabric, std::vector<bool>& is_essential) {
  const auto capacity = [&](std::uint32_t id) {
    return static_cast<double>(fabric.resources()[id].capacity.bytes_per_second);
  };
  std::vector<double> demands(is_essential.size());
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const std::span<const Load> loads = fabric.loads(FootprintId{footprint});
    double pace = 0;
    for (const auto [resource, weight] : loads) {
      pace = std::max(pace, weight / capacity(index_of(resource)));
    }
    if (pace == 0) continue;
    for (const auto [resource, weight] : loads) demands[index_of(resource)] += weight / pace;
  }
  // The margin keeps the resources that set those rates, whatever the rounding.
  for (std::uint32_t id = 0; id < demands.size(); ++id) {
    if (demands[id] < 0.999 * capacity(id)) is_essential[id] = false;
  }
}

}  // namespace

std::optional<Fabric> essential_fabric(const Fabric& fabric) {
  std::vector<bool> is_essential = find_essential_resources(fabric);
  drop_resources_with_room(fabric, is_essential);
  std::size_t all = 0;
  std::size_t kept = 0;
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    for (const Load& load : fabric.loads(FootprintId{footprint})) {
      ++all;
      kept += is_essential[index_of(load.resource)] ? 1 : 0;
    }
  }
  if (4 * kept > 3 * all) return std::nullopt;

  Fabric smaller;
  std::vector<ResourceId> new_ids(is_essential.size());
  for (std::uint32_t id = 0; id < is_essential.size(); ++id) {
    if (is_essential[id]) new_ids[id] = smaller.add_resource(fabric.resources()[id]);
  }
  std::vector<Load> loads;
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    loads.clear();
    for (const Load& load : fabric.loads(FootprintId{footprint})) {
      const std::uint32_t id = index_of(load.resource);
      if (is_essential[id]) loads.push_back({new_ids[id], load.weight});
    }
    smaller.add_footprint(loads, fabric.latency(FootprintId{footprint}));
  }
  return smaller;
}

}  // namespace astra
