#include "collectives/synthesis/trees/forest.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "collectives/streams.hpp"

namespace astra::collectives::synthesis {

using topologies::LinkId;
using topologies::Route;
using topologies::Topology;

namespace {

/// The slice of a mean tree: four of the lines in which NCCL's LL128 protocol passes data on.
constexpr Bytes kSlice = 512_B;

bool is_own_route(const Topology& topology, NpuId from, NpuId to, std::span<const LinkId> path) {
  Route own;
  topology.route(from, to, own);
  return std::ranges::equal(own.hops, path, {}, &topologies::Hop::link);
}

Route route_along(const Forest::Edge& edge, const Topology& topology, std::span<const NpuId> npus) {
  Route route;
  if (edge.path.empty()) topology.route(npus[edge.from], npus[edge.to], route);
  for (const LinkId link : edge.path) {
    route.hops.push_back({link});
    route.latency = checked_sum(route.latency, topology.link(link).latency);
  }
  return route;
}

}  // namespace

bool Forest::has_pinned_paths() const {
  return std::ranges::any_of(edges, [](const Edge& edge) { return !edge.path.empty(); });
}

Forest forest_of(const TreePacking& packing, std::uint32_t group, std::span<const LinkId> links,
                 const Topology& topology, std::span<const NpuId> npus) {
  const TreeGroup& own = packing.problem.groups[group];
  Forest forest{.kind = packing.problem.kind, .members = own.members, .vertices = own.members};
  std::vector<std::uint32_t> switches(own.vertices(), kNone);
  const auto vertex_of = [&](std::uint32_t vertex) {
    if (vertex >= own.members && switches[vertex] == kNone) switches[vertex] = forest.vertices++;
    return vertex < own.members ? vertex : switches[vertex];
  };
  std::vector<std::uint32_t> edges(own.ways.size(), kNone);
  const auto edge_of = [&](std::uint32_t index) {
    if (edges[index] != kNone) return edges[index];
    const Way& way = own.ways[index];
    Forest::Edge edge{vertex_of(way.from), vertex_of(way.to)};
    for (const LinkShare& hop : way.links) edge.path.push_back(links[hop.link]);
    if (!way.pinned || (std::max(way.from, way.to) < own.members &&
                        is_own_route(topology, npus[way.from], npus[way.to], edge.path))) {
      edge.path.clear();
    }
    forest.edges.push_back(std::move(edge));
    return edges[index] = size32(forest.edges) - 1;
  };
  for (const auto& [tree, amount] : packing.trees) {
    if (tree.group != group) continue;
    Forest::Tree& made = forest.trees.emplace_back(tree.root, amount);
    for (const std::uint32_t way : tree.inward) made.inward.push_back(edge_of(way));
    for (const std::uint32_t way : tree.outward) made.outward.push_back(edge_of(way));
  }
  return forest;
}

PlantedForest::PlantedForest(Forest forest, const Topology& topology, std::span<const NpuId> npus,
                             double least_pace)
    : forest_{std::move(forest)}, pace_{least_pace} {
  std::vector<Route> routes;
  routes.reserve(forest_.edges.size());
  for (const Forest::Edge& edge : forest_.edges)
    routes.push_back(route_along(edge, topology, npus));
  const std::vector<double> weights = follow_trees(routes);

  SlicedStreams streams;
  std::unordered_map<LinkId, double> loads;
  for (std::size_t index = 0; index < routes.size(); ++index) {
    const Forest::Edge& edge = forest_.edges[index];
    for (const topologies::Hop& hop : routes[index].hops)
      loads[hop.link] += weights[index] * hop.share;
    edge_latency_ = std::max(edge_latency_, routes[index].latency);
    if (edge.path.empty()) {
      streams.routed.push_back({edge.from, edge.to, weights[index]});
      continue;
    }
    streams.pinned.push_back({std::move(routes[index]), weights[index]});
    if (edge.from < forest_.members) streams.pinned_sent += weights[index];
  }
  for (const auto& [link, load] : loads) {
    pace_ =
        std::max(pace_, load / static_cast<double>(topology.link(link).bandwidth.bytes_per_second));
  }
  streams_ = std::make_shared<const SlicedStreams>(std::move(streams));
}

std::vector<double> PlantedForest::follow_trees(std::span<const Route> routes) {
  std::vector<double> weights(routes.size());
  std::vector<double> summing(forest_.vertices);
  for (const Forest::Tree& tree : forest_.trees) {
    std::vector<std::uint32_t> depths(forest_.vertices);
    std::vector<Time> latencies(forest_.vertices);
    const auto follow = [&](std::uint32_t edge, std::uint32_t nearer, std::uint32_t farther) {
      depths[farther] = depths[nearer] + 1;
      latencies[farther] = checked_sum(latencies[nearer], routes[edge].latency);
    };
    std::vector<bool> sums(forest_.vertices);
    for (const std::uint32_t index : tree.inward) {
      const Forest::Edge& edge = forest_.edges[index];
      follow(index, edge.to, edge.from);
      weights[index] += tree.share;
      // A member reads each term that comes in, and reads and writes its own.
      summing[edge.to] += (sums[edge.to] ? 1 : 3) * tree.share;
      sums[edge.to] = true;
    }
    depths[tree.root] = std::ranges::max(depths);
    latencies[tree.root] = std::ranges::max(latencies);
    for (const std::uint32_t index : tree.outward) {
      follow(index, forest_.edges[index].from, forest_.edges[index].to);
    }
    std::vector<double> shares(forest_.vertices, tree.share);
    for (auto index = tree.outward.rbegin(); index != tree.outward.rend(); ++index) {
      const Forest::Edge& edge = forest_.edges[*index];
      weights[*index] += shares[edge.to];
      if (forest_.kind == CollectiveKind::all_to_all) shares[edge.from] += shares[edge.to];
    }
    depth_ = std::max(depth_, std::ranges::max(depths));
    latency_ = std::max(latency_, std::ranges::max(latencies));
  }
  summing_ = *std::max_element(summing.begin(), summing.begin() + forest_.members);
  return weights;
}

std::int64_t PlantedForest::slices(Bytes size) const {
  return std::max<std::int64_t>(size.count / std::ssize(forest_.trees) / kSlice.count, 1);
}

// The roots let out one slice of every tree in each slot, and no link has more than a slot's work
// in one. So each edge holds a slice for a slot and its latency, and the last slice arrives a slot
// later for each edge after the first.
Schedule PlantedForest::schedule(Bytes size, Transport transport, Time hop_delay,
                                 Bandwidth memory) const {
  const auto bytes = static_cast<double>(size.count);
  if (memory > Bandwidth{}) {
    transport.kernel_time = std::max(transport.kernel_time, scaled_size(size, summing_) / memory);
  }
  const double load = transport.wire * std::max(transport.inside.load, transport.between.load);
  const double slot = std::max(pace_ * load * bytes, to_seconds(transport.kernel_time)) /
                      static_cast<double>(slices(size));
  transport.pipeline_delay =
      checked_sum(checked_sum(from_seconds(slot * (depth_ - 1)), latency_ - edge_latency_),
                  checked_product(hop_delay, depth_));
  const std::uint32_t root = has_root(forest_.kind) ? forest_.trees.front().root : 0;
  Schedule made{.kind = forest_.kind, .size = size, .grid = {{forest_.members}}, .root = root};
  made.phases = {{.pattern = {.kind = forest_.kind}, .size = size}};
  made.lanes = {{size, {0}}};
  made.transport = std::move(transport);
  made.streams = streams_;
  return made;
}

}  // namespace astra::collectives::synthesis
