#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/refusal.hpp"
#include "topologies/network_spec.hpp"

// Short ways to write networks and to read routes.

namespace astra::testing {

using namespace topologies;

/// Links of 100 GB/s and 1 us.
inline DimensionSpec dimension(std::string name, Shape shape, std::uint32_t size,
                               std::vector<std::uint32_t> sides = {}) {
  return {.name = std::move(name),
          .shape = shape,
          .size = size,
          .sides = std::move(sides),
          .bandwidth = 100_GBps,
          .bandwidth_of = BandwidthOf::link};
}

inline DimensionSpec fabric(Shape shape, std::uint32_t size, std::uint32_t radix) {
  DimensionSpec spec = dimension("net", shape, size);
  spec.radix = radix;
  return spec;
}

/// Adds both directions, of 1 us.
inline void add_cable(LinkGraph& graph, std::uint32_t first, std::uint32_t second,
                      Bandwidth rate = 100_GBps) {
  graph.edges.push_back({first, second, rate, 1us});
  graph.edges.push_back({second, first, rate, 1us});
}

inline DimensionSpec graph_dimension(const LinkGraph& graph, std::string name = "graph") {
  DimensionSpec spec = dimension(std::move(name), Shape::graph, graph.npus);
  spec.graph = std::make_shared<LinkGraph>(graph);
  return spec;
}

inline std::shared_ptr<const Topology> network(std::vector<DimensionSpec> dimensions,
                                               std::vector<LinkFault> faults = {},
                                               Routing routing = Routing::spray) {
  return build_topology({std::move(dimensions), routing, std::move(faults)}, 1);
}

inline std::string refusal_of(const std::vector<DimensionSpec>& dimensions,
                              const std::vector<LinkFault>& faults = {}) {
  return refusal([&] { return network(dimensions, faults); });
}

/// Servers of 4 NPUs on a fast switch, with each NPU on the leaf of its rail, under one spine.
inline LinkGraph railed_servers(std::uint32_t servers) {
  LinkGraph graph{4 * servers, {"leaf0", "leaf1", "leaf2", "leaf3", "spine"}};
  for (std::uint32_t rail = 0; rail < 4; ++rail)
    add_cable(graph, graph.npus + rail, graph.npus + 4);
  for (std::uint32_t npu = 0; npu < graph.npus; ++npu) {
    if (npu % 4 == 0) graph.switches.push_back("nv" + std::to_string(npu / 4));
    add_cable(graph, npu, graph.npus + 5 + (npu / 4), 400_GBps);
    add_cable(graph, npu, graph.npus + (npu % 4));
  }
  return graph;
}

inline void drop_limits(const Topology& topology, Route& route) {
  std::erase_if(route.hops, [&](const Hop& hop) { return topology.is_limit(hop.link); });
}

/// Its cables and pools.
inline Route route_of(const Topology& topology, std::uint32_t src, std::uint32_t dst) {
  Route route;
  topology.route(NpuId{src}, NpuId{dst}, route);
  drop_limits(topology, route);
  return route;
}

/// "0>1 1>2", with any share but 1 in percent: "0>1:50".
inline std::string spell(const Topology& topology, const Route& route) {
  std::string text;
  for (const Hop& hop : route.hops) {
    const auto [from, to] = topology.link_ends(hop.link);
    const int percent = static_cast<int>((hop.share * 100) + 1e-6);
    text.append(text.empty() ? "" : " ").append(from).append(">").append(to);
    if (percent != 100) text.append(":").append(std::to_string(percent));
  }
  return text;
}

inline std::string spell(const Topology& topology, std::uint32_t src, std::uint32_t dst) {
  return spell(topology, route_of(topology, src, dst));
}

}  // namespace astra::testing
