#include "collectives/synthesis/sockets.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "collectives/synthesis/disjoint_sets.hpp"

namespace astra::collectives::synthesis {

using topologies::DimensionSpec;
using topologies::LinkGraph;
using topologies::NetworkSpec;

namespace {

/// Every single link that works, and the switches that reduce. The limit of a folded ring is a
/// switch that only its NPU sends to.
DimensionSpec single_links(NetworkSpec network) {
  network.routing = topologies::Routing::ecmp;  // ECMP keeps parallel links apart.
  const auto topology = topologies::build_topology(network, 0);
  const LinkChart chart{*topology};
  LinkGraph graph{topology->npu_count()};
  graph.switches.resize(chart.map.reduces.size() - graph.npus);
  for (const auto& [id, src, dst] : chart.map.arcs) {
    const topologies::Link link = topology->link(id);
    graph.edges.push_back({src, dst, link.bandwidth, link.latency});
    if (dst < graph.npus || !graph.switches[dst - graph.npus].empty()) continue;
    const auto [from, to] = topology->link_ends(id);
    graph.switches[dst - graph.npus] = topology->is_limit(id) ? "port of " + from : to;
  }
  DimensionSpec dimension{.name = "links", .shape = topologies::Shape::graph};
  for (std::size_t index = 0; index < graph.switches.size(); ++index) {
    if (!chart.map.reduces[graph.npus + index]) continue;
    dimension.in_network_reduction = true;
    dimension.reducing_switches.push_back(graph.switches[index]);
  }
  dimension.graph = std::make_shared<const LinkGraph>(std::move(graph));
  return dimension;
}

}  // namespace

Sockets::Sockets(const LinkChart& chart)
    : topology{chart.topology}, cables(topology.npu_count()), fabrics(topology.npu_count()) {
  const std::uint32_t npus = topology.npu_count();
  auto joined = disjoint_sets(chart.map.reduces.size());
  for (const topologies::LinkMap::Arc& arc : chart.map.arcs) {
    if (std::min(arc.src, arc.dst) >= npus) joined.union_set(arc.src, arc.dst);
  }
  for (const auto& [link, src, dst] : chart.map.arcs) {
    if (src >= npus) continue;
    if (dst < npus) {
      cables[src].push_back({NpuId{dst}, link});
    } else if (topology.is_limit(link)) {
      for (const std::uint32_t next : chart.out_of[dst]) {
        cables[src].push_back({NpuId{chart.map.arcs[next].dst}, chart.map.arcs[next].link, link});
      }
    } else {
      const auto fabric = static_cast<std::uint32_t>(joined.find_set(dst));
      if (std::ranges::count(fabrics[src], fabric) == 0) fabrics[src].push_back(fabric);
    }
  }
}

NetworkSpec without_npus(const NetworkSpec& network, std::span<const NpuId> failed) {
  const Location flag{"--fail-npu"};
  if (std::ranges::count(network.dimensions, topologies::BandwidthOf::group,
                         &DimensionSpec::bandwidth_of) > 0) {
    throw InputError{flag, "an NPU cannot be taken out of a network with a shared uplink",
                     "leave it out of the group with --ranks"};
  }
  DimensionSpec dimension = single_links(network);
  const LinkGraph whole = *dimension.graph;
  std::vector<std::uint32_t> numbers(whole.npus + whole.switches.size());
  for (const NpuId npu : failed) {
    if (index_of(npu) >= whole.npus) {
      throw InputError{flag, fmt::format("there is no NPU {}", index_of(npu)),
                       fmt::format("the NPUs are numbered from 0 to {}", whole.npus - 1)};
    }
    numbers[index_of(npu)] = kNone;
  }
  std::uint32_t kept = 0;
  for (std::uint32_t& number : numbers) number = number == kNone ? kNone : kept++;

  LinkGraph left{kept - size32(whole.switches), whole.switches};
  if (left.npus < 2) {
    throw InputError{flag, "a collective needs at least two NPUs", "let more of them work"};
  }
  for (const auto& [src, dst, bandwidth, latency] : whole.edges) {
    if (numbers[src] == kNone || numbers[dst] == kNone) continue;
    left.edges.push_back({numbers[src], numbers[dst], bandwidth, latency});
  }
  dimension.size = left.npus;
  dimension.graph = std::make_shared<const LinkGraph>(std::move(left));
  dimension.where = {.file = flag.file, .place = "with the NPUs that are left numbered from 0"};
  return {{dimension}, network.routing};
}

}  // namespace astra::collectives::synthesis
