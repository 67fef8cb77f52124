#include "topologies/routing/map_links.hpp"

#include <map>

namespace astra::topologies {

void map_links(const LiveHierarchy& hierarchy, const RingLimits& limits, LinkMap& map) {
  const LayerHierarchy& healthy = hierarchy.healthy();
  for (const Layer& layer : healthy.layers()) {
    const std::uint32_t switches = layer.wiring->switch_count();
    for (std::uint32_t index = 0; index < layer.copies(healthy.endpoints()) * switches; ++index) {
      map.reduces.push_back(layer.reduces && layer.wiring->may_reduce(index % switches));
    }
  }
  std::map<LinkId, std::uint32_t> vertex_past_limit;
  healthy.for_each_link([&](LinkId id, Wire wire) {
    if (!hierarchy.wire(id)) return;
    if (const auto limit = limits.limit_of(id)) {
      const auto [entry, is_new] = vertex_past_limit.try_emplace(*limit, size32(map.reduces));
      if (is_new) {
        map.arcs.push_back({.link = *limit, .src = wire.src, .dst = entry->second});
        map.reduces.push_back(false);
      }
      wire.src = entry->second;
    }
    map.arcs.push_back({.link = id, .src = wire.src, .dst = wire.dst});
  });
}

}  // namespace astra::topologies
