#include "collectives/synthesis/sockets.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include <fmt/core.h>

#include "collectives/synthesis/disjoint_sets.hpp"

namespace astra::synthesis {
namespace {

/// Listing that many takes some seconds.
constexpr std::uint64_t kMostListedLinks = 1U << 23U;

struct ListedLinks {
  LinkGraph graph;
  std::vector<LinkId> ids;  ///< By edge.
};

/// The links that work. A pool is there beside the cables that it stands for.
ListedLinks list_links(const Topology& topology) {
  if (topology.link_count() > kMostListedLinks) {
    throw InputError{
        {},
        fmt::format("the network has {} links, and schedules are made or checked on at most {}",
                    format_count(static_cast<std::int64_t>(topology.link_count())),
                    format_count(kMostListedLinks)),
        "use a smaller cluster with --npus"};
  }
  ListedLinks listed{{topology.npu_count()}};
  LinkGraph& graph = listed.graph;
  std::unordered_map<std::string, std::uint32_t> switches;
  const auto vertex_of = [&](const std::string& name) {
    std::uint32_t npu = kNone;
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data(), end, npu).ptr == end && npu < graph.npus) return npu;
    const auto [entry, is_new] = switches.try_emplace(name, graph.npus + size32(switches));
    if (is_new) graph.switches.push_back(name);
    return entry->second;
  };
  for (std::uint64_t id = 0; id < topology.link_count(); ++id) {
    const Link link = topology.link(LinkId{id});
    if (link.bandwidth == Bandwidth{}) continue;
    const auto [src, dst] = topology.link_ends(LinkId{id});
    graph.edges.push_back({vertex_of(src), vertex_of(dst), link.bandwidth, link.latency});
    listed.ids.push_back(LinkId{id});
  }
  return listed;
}

}  // namespace

Sockets::Sockets(const Topology& whole)
    : topology{whole}, cables(whole.npu_count()), fabrics(whole.npu_count()) {
  const auto [graph, ids] = list_links(whole);
  auto joined = disjoint_sets(graph.npus + graph.switches.size());
  for (const LinkGraph::Edge& edge : graph.edges) {
    if (std::min(edge.src, edge.dst) >= graph.npus) joined.union_set(edge.src, edge.dst);
  }
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const LinkGraph::Edge& edge = graph.edges[index];
    if (edge.src >= graph.npus) continue;
    if (edge.dst < graph.npus) {
      cables[edge.src].push_back({NpuId{edge.dst}, ids[index]});
      continue;
    }
    const auto fabric = static_cast<std::uint32_t>(joined.find_set(edge.dst));
    if (std::ranges::count(fabrics[edge.src], fabric) == 0) fabrics[edge.src].push_back(fabric);
  }
}

LinkGraph single_links(NetworkSpec network) {
  network.routing = Routing::ecmp;  // Which pools nothing.
  return list_links(*build_topology(network, 0)).graph;
}

bool has_shared_uplink(const NetworkSpec& network) {
  return std::ranges::count(network.dimensions, BandwidthOf::group, &DimensionSpec::bandwidth_of) >
         0;
}

NetworkSpec without_npus(const NetworkSpec& network, std::span<const NpuId> failed) {
  const Location flag{"--fail-npu"};
  if (has_shared_uplink(network)) {
    throw InputError{flag, "an NPU cannot be taken out of a network with a shared uplink",
                     "leave it out of the group with --ranks"};
  }
  const LinkGraph whole = single_links(network);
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
  DimensionSpec dimension{.name = "links", .shape = Shape::graph, .size = left.npus};
  dimension.graph = std::make_shared<const LinkGraph>(std::move(left));
  dimension.where = {.file = flag.file, .place = "with the NPUs that are left numbered from 0"};
  return {{dimension}, network.routing};
}

}  // namespace astra::synthesis
