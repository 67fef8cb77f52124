#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/topologies/random_networks.hpp"
#include "topologies/routing/rotations.hpp"

// How parallel paths share a message, what faults do to its rate, and the load of all pairs.

namespace astra::testing {

using namespace topologies;

namespace {

/// In GB/s, limits included.
double lone_rate(const Topology& topology, const Route& route) {
  double pace = 0;
  for (const Hop& hop : route.hops) {
    const Bandwidth rate = topology.link(hop.link).bandwidth;
    pace = std::max(pace, hop.share / static_cast<double>(rate.bytes_per_second));
  }
  return 1e-9 / pace;
}

double lone_rate(const Topology& topology, std::uint32_t src, std::uint32_t dst) {
  Route route;
  topology.route(NpuId{src}, NpuId{dst}, route);
  return lone_rate(topology, route);
}

/// Leaves of two NPUs under `spines` spines.
LinkGraph leaves_and_spines(std::uint32_t leaves, std::uint32_t spines) {
  LinkGraph graph{2 * leaves};
  for (std::uint32_t index = 0; index < leaves + spines; ++index) {
    graph.switches.push_back("s" + std::to_string(index));
  }
  for (std::uint32_t npu = 0; npu < graph.npus; ++npu)
    add_cable(graph, npu, graph.npus + (npu / 2));
  for (std::uint32_t leaf = 0; leaf < leaves; ++leaf) {
    for (std::uint32_t spine = 0; spine < spines; ++spine) {
      add_cable(graph, graph.npus + leaf, graph.npus + leaves + spine, 10_GBps);
    }
  }
  return graph;
}

/// Also with unlike speeds, shared uplinks, twin switches and rings whose directions share a rate.
std::vector<DimensionSpec> random_network_of_any_kind() {
  const std::uint32_t kind = draw(0, 7);
  std::vector<DimensionSpec> dimensions = random_network();
  if (kind == 0) dimensions = {graph_dimension(railed_servers(draw(2, 3)))};
  if (kind == 1) dimensions = {graph_dimension(leaves_and_spines(draw(2, 4), draw(7, 10)))};
  if (kind == 2) {
    dimensions = {random_line_shape("a", 4), random_fabric(Shape::fat_tree, 5),
                  fabric(draw(0, 1) == 0 ? Shape::fat_tree : Shape::rail_optimized, 3, 4)};
    dimensions.back().name = "outer";
  }
  if (kind == 3) {
    dimensions.push_back(dimension("site", Shape::ring, draw(2, 4)));
    dimensions.back().bandwidth_of = BandwidthOf::group;
  }
  for (DimensionSpec& spec : dimensions) {
    spec.bandwidth = Bandwidth{draw(1, 8) * 50'000'000'000};
    spec.folds_directions = spec.shape == Shape::ring && draw(0, 1) == 0;
  }
  return dimensions;
}

TEST(ParallelPaths, ShareAMessageByWhatEachCanCarry) {
  LinkGraph graph{2, {"a", "b"}};
  add_cable(graph, 0, 2, 100_GBps);
  add_cable(graph, 1, 2, 10_GBps);
  add_cable(graph, 0, 3, 30_GBps);
  add_cable(graph, 1, 3, 30_GBps);
  const auto topology = network({graph_dimension(graph)});
  EXPECT_EQ(spell(*topology, 0, 1), "0>a:25 0>b:75 a>1:25 b>1:75");
  EXPECT_NEAR(lone_rate(*topology, 1, 0), 10 + 30, 1e-9);
}

TEST(ParallelPaths, AreNotLevelledByASlowerLinkThatTheyAllCross) {
  LinkGraph graph{2, {"leaf0", "leaf1", "fast", "slow"}};
  add_cable(graph, 0, 2, 10_GBps);
  add_cable(graph, 1, 3, 10_GBps);
  for (const std::uint32_t leaf : {2, 3}) {
    add_cable(graph, leaf, 4, 300_GBps);
    add_cable(graph, leaf, 5, 100_GBps);
  }
  EXPECT_EQ(spell(*network({graph_dimension(graph)}), 0, 1),
            "0>leaf0 leaf0>fast:75 leaf0>slow:25 fast>leaf1:75 slow>leaf1:25 leaf1>1");
}

TEST(ParallelPaths, CarryTheirShareOfEvenAFewWholeMessages) {
  LinkGraph graph{2};
  add_cable(graph, 0, 1, 100_GBps);
  add_cable(graph, 0, 1, 99_GBps);
  const auto topology = network({graph_dimension(graph)});
  int on_first = 0;
  Route route;
  for (std::uint32_t turn = 0; turn < 16; ++turn) {
    topology->path(NpuId{0}, NpuId{1}, turn, route);
    on_first += route.hops.front().link == LinkId{0} ? 1 : 0;
  }
  EXPECT_NEAR(on_first, 8, 1);
}

/// Joins two vertices by links in series and in parallel, every path `links` long. Gives the
/// maximum flow in GB/s.
std::int64_t add_nested_paths(LinkGraph& graph, std::uint32_t from, std::uint32_t to,
                              std::uint32_t links, std::uint32_t forks) {
  if (forks > 0 && draw(0, 1) == 0) {
    const std::int64_t first = add_nested_paths(graph, from, to, links, forks - 1);
    return first + add_nested_paths(graph, from, to, links, forks - 1);
  }
  if (links == 1) {
    const std::int64_t rate = draw(1, 20);
    add_cable(graph, from, to, Bandwidth{rate * 1'000'000'000});
    return rate;
  }
  const std::uint32_t middle = graph.npus + size32(graph.switches);
  graph.switches.push_back("s" + std::to_string(middle));
  const std::uint32_t before = draw(1, links - 1);
  const std::int64_t first = add_nested_paths(graph, from, middle, before, forks);
  return std::min(first, add_nested_paths(graph, middle, to, links - before, forks));
}

RC_GTEST_PROP(ParallelPaths, CarryAMaximumFlowWhereTheyAreNested, ()) {
  LinkGraph graph{2};
  const auto most = static_cast<double>(add_nested_paths(graph, 0, 1, draw(1, 5), 3));
  RC_ASSERT(std::abs(lone_rate(*network({graph_dimension(graph)}), 0, 1) - most) < 1e-6);
}

TEST(TwinSwitches, AreOnePoolExceptWhereAFaultSinglesOneOut) {
  const std::vector dimensions{graph_dimension(leaves_and_spines(2, 9))};
  const auto healthy = network(dimensions);
  EXPECT_EQ(spell(*healthy, 0, 2), "0>s0 s0>s2..s10 s2..s10>s1 s1>2");
  EXPECT_NEAR(lone_rate(*healthy, 0, 2), 9 * 10, 1e-9);
  EXPECT_NEAR(lone_rate(*network(dimensions, {{"s0", "s5"}}), 0, 2), 8 * 10, 1e-9);
  // Spraying does not see the slow cable, and adaptive routing does.
  const std::vector<LinkFault> slow{{"s0", "s5", 0.5}};
  EXPECT_NEAR(lone_rate(*network(dimensions, slow), 0, 2), 9 * 5, 1e-9);
  EXPECT_NEAR(lone_rate(*network(dimensions, slow, Routing::adaptive), 0, 2), (8 * 10) + 5, 1e-9);
}

TEST(Detours, TogetherCarryNoMoreThanTheCableThatFailed) {
  DimensionSpec node = dimension("nv", Shape::switched, 4);
  node.bandwidth = 900_GBps;
  const auto topology =
      network({node, dimension("net", Shape::switched, 3)}, {{"0", "net.switch0"}});
  EXPECT_NEAR(lone_rate(*topology, 0, 4), 100, 1e-9);
  // The other three adapters of NPU 0's server could carry its two messages at 150 GB/s each.
  Route route;
  topology->route_all_pairs(std::vector{NpuId{0}, NpuId{4}, NpuId{8}}, route);
  EXPECT_NEAR(lone_rate(*topology, route), 50, 1e-9);
}

TEST(FoldedRings, GiveBothDirectionsTogetherTheRateOfOne) {
  DimensionSpec ring = dimension("ring", Shape::ring, 4);
  EXPECT_NEAR(lone_rate(*network({ring}), 0, 2), 200, 1e-9);
  ring.folds_directions = true;
  EXPECT_NEAR(lone_rate(*network({ring}), 0, 2), 100, 1e-9);
  EXPECT_NEAR(lone_rate(*network({ring}), 0, 3), 100, 1e-9);
}

TEST(QueuePairs, SpreadAHashedMessageOverTheirPaths) {
  NetworkSpec spec{{graph_dimension(leaves_and_spines(2, 2))}, Routing::ecmp};
  EXPECT_NEAR(lone_rate(*build_topology(spec, 1), 0, 2), 10, 1e-9);
  spec.queue_pairs = 1000;
  EXPECT_NEAR(lone_rate(*build_topology(spec, 1), 0, 2), 20, 2);
}

RC_GTEST_PROP(Faults, NeverSpeedALoneMessage, ()) {
  const auto dimensions = random_network_of_any_kind();
  const auto routing = *rc::gen::element(Routing::spray, Routing::ecmp, Routing::adaptive);
  const auto faulty = unsplit(dimensions, CableList{dimensions}.random_faults(), routing);
  const auto healthy = network(dimensions, {}, routing);
  const NpuId src{draw(0, healthy->npu_count() - 1)};
  const std::uint32_t turn = draw(0, 3);
  Route before;
  Route after;
  const auto check = [&] {
    RC_ASSERT(after.latency >= before.latency);
    RC_ASSERT(lone_rate(*faulty, after) <= lone_rate(*healthy, before) * (1 + 1e-9));
  };
  for (std::uint32_t dst = 0; dst < healthy->npu_count(); ++dst) {
    healthy->route(src, NpuId{dst}, before);
    faulty->route(src, NpuId{dst}, after);
    check();
    healthy->path(src, NpuId{dst}, turn, before);
    faulty->path(src, NpuId{dst}, turn, after);
    check();
  }
}

/// Gives the longest latency.
Time add_pair_by_pair(const Topology& topology, const std::vector<NpuId>& group,
                      std::map<LinkId, double>& loads) {
  Time longest{};
  Route route;
  for (const NpuId dst : group) {
    for (const NpuId src : group) {
      topology.route(src, dst, route);
      longest = std::max(longest, route.latency);
      for (const Hop& hop : route.hops) loads[hop.link] += hop.share;
    }
  }
  return longest;
}

TEST(AllPairs, OfALargeGraphLoadEachLinkAsTheirRoutesDoWhateverItsSymmetries) {
  LinkGraph dented = railed_servers(18);
  dented.edges[4].bandwidth = 30_GBps;
  LinkGraph torus{72};
  for (std::uint32_t npu = 0; npu < 72; ++npu) {
    add_cable(torus, npu, npu - (npu % 6) + ((npu + 1) % 6));
    add_cable(torus, npu, (npu + 6) % 72);
  }
  LinkGraph chorded = torus;
  add_cable(chorded, 0, 40);
  for (const LinkGraph& graph :
       {railed_servers(18), leaves_and_spines(37, 3), dented, torus, chorded}) {
    const auto topology = network({graph_dimension(graph)});
    for (const auto& [end, gap] : {std::pair{72U, 1U}, {72U, 4U}, {24U, 1U}, {29U, 1U}}) {
      std::vector<NpuId> group;
      for (std::uint32_t npu = 0; npu < end; npu += gap) group.push_back(NpuId{npu});
      std::map<LinkId, double> expected;
      const Time longest = add_pair_by_pair(*topology, group, expected);
      Route route;
      topology->route_all_pairs(group, route);
      EXPECT_EQ(route.latency, longest);
      EXPECT_EQ(route.hops.size(), expected.size());
      for (const Hop& hop : route.hops) ASSERT_NEAR(hop.share, expected[hop.link], 1e-8);
    }
  }
}

TEST(Rotations, ShowThatAllTheGpusOfEqualServersAreAlike) {
  const LinkGraph servers = railed_servers(6);
  std::vector<NumberedWire> wires;
  wires.reserve(servers.edges.size());
  for (const LinkGraph::Edge& edge : servers.edges) {
    wires.push_back({wires.size(), {edge.src, edge.dst, {edge.bandwidth}}});
  }
  const auto rotations =
      find_rotations({servers.npus + size32(servers.switches), servers.npus, wires});
  std::vector<std::span<const std::uint32_t>> maps;
  maps.reserve(rotations.size());
  for (const GraphSymmetry& rotation : rotations) maps.emplace_back(rotation.vertices);
  std::vector<bool> seen(servers.npus);
  std::vector<std::uint32_t> orbit;
  trace_orbit(0, maps, seen, orbit);
  EXPECT_EQ(orbit.size(), 4 * 6);
}

RC_GTEST_PROP(AllPairs, LoadEachLinkAsTheirRoutesDo, ()) {
  const auto dimensions = random_network_of_any_kind();
  const auto faults =
      draw(0, 3) == 0 ? CableList{dimensions}.random_faults() : std::vector<LinkFault>{};
  const auto topology =
      unsplit(dimensions, faults, draw(0, 5) == 0 ? Routing::ecmp : Routing::spray);
  const std::uint32_t spacing = draw(1, 3) + (topology->npu_count() / 40);
  std::vector<NpuId> group;
  for (std::uint32_t npu = topology->npu_count(); npu-- > 0;) {
    if (draw(1, spacing) == 1) group.push_back(NpuId{npu});
  }
  std::map<LinkId, double> expected;
  const Time longest = add_pair_by_pair(*topology, group, expected);
  Route route;
  topology->route_all_pairs(group, route);
  RC_ASSERT(route.hops.size() == expected.size());
  for (const Hop& hop : route.hops) RC_ASSERT(std::abs(expected[hop.link] - hop.share) < 1e-9);
  RC_ASSERT(route.latency >= longest);
  if (group.size() == topology->npu_count()) RC_ASSERT(route.latency == longest);
}

}  // namespace
}  // namespace astra::testing
