#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "tests/topologies/networks.hpp"

namespace astra::testing {

using namespace topologies;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<Bandwidth> rates_along(const Topology& topology, std::uint32_t src, std::uint32_t dst) {
  std::vector<Bandwidth> rates;
  for (const Hop& hop : route_of(topology, src, dst).hops) {
    rates.push_back(topology.link(hop.link).bandwidth);
  }
  return rates;
}

/// Nanoseconds that the busiest link needs when each of the chosen pairs sends 100 bytes.
double all_to_all_ns(const Topology& topology, const auto& chosen) {
  std::map<LinkId, double> times;
  double longest = 0;
  for (std::uint32_t src = 0; src < topology.npu_count(); ++src) {
    for (std::uint32_t dst = 0; dst < topology.npu_count(); ++dst) {
      if (!chosen(src, dst)) continue;
      for (const Hop& hop : route_of(topology, src, dst).hops) {
        const auto rate = static_cast<double>(topology.link(hop.link).bandwidth.bytes_per_second);
        longest = std::max(longest, times[hop.link] += hop.share * 100e9 / rate);
      }
    }
  }
  return longest;
}

std::vector<std::uint32_t> ring_of(const Topology& topology, std::vector<std::uint32_t> npus = {}) {
  if (npus.empty()) {
    for (std::uint32_t npu = topology.npu_count(); npu > 0; --npu) npus.push_back(npu - 1);
  }
  std::vector<NpuId> ring;
  ring.reserve(npus.size());
  for (const std::uint32_t npu : npus) ring.push_back(NpuId{npu});
  topology.order_ring(ring);
  std::ranges::transform(ring, npus.begin(), index_of<NpuId>);
  return npus;
}

/// Of once round the ring that the topology chooses. Every link here takes 1 us.
Time lap_time(const Topology& topology, std::vector<std::uint32_t> npus = {}) {
  const std::vector<std::uint32_t> ring = ring_of(topology, std::move(npus));
  EXPECT_EQ(std::set(ring.begin(), ring.end()).size(), ring.size());
  Time sum{};
  for (std::size_t place = 0; place < ring.size(); ++place) {
    sum += route_of(topology, ring[place], ring[(place + 1) % ring.size()]).latency;
  }
  return sum;
}

TEST(Ring, GoesTheShorterWayAndBothWaysAtATie) {
  const auto ring = network({dimension("r", Shape::ring, 6)});
  EXPECT_EQ(spell(*ring, 1, 5), "1>0 0>5");
  EXPECT_EQ(spell(*ring, 0, 3), "0>1:50 1>2:50 2>3:50 0>5:50 5>4:50 4>3:50");
  EXPECT_EQ(route_of(*ring, 0, 3).latency, 3us);
  EXPECT_EQ(spell(*ring, 2, 2), "");
}

TEST(Ring, StartsNeighbouringSendersOnDifferentPaths) {
  const auto ring = network({dimension("r", Shape::ring, 4)});
  const auto path = [&](std::uint32_t src, std::uint32_t turn) {
    Route route;
    ring->path(NpuId{src}, NpuId{src + 2}, turn, route);
    return spell(*ring, route);
  };
  EXPECT_EQ(ring->path_count(NpuId{0}, NpuId{2}), 2);
  EXPECT_THAT((std::vector{path(0, 0), path(0, 1), path(0, 2), path(1, 0)}),
              ElementsAre("0>1 1>2", "0>3 3>2", "0>1 1>2", "1>0 0>3"));
}

TEST(Ring, OfTwoHasOneLinkEachWay) {
  const auto ring = network({dimension("r", Shape::ring, 2)});
  EXPECT_EQ(ring->link_count(), 2);
  EXPECT_EQ(spell(*ring, 1, 0), "1>0");
  EXPECT_EQ(ring->injection(NpuId{0}), 100_GBps);
}

TEST(Stack, CrossesTheLowestDimensionFirstOnTheLinksOfEachLine) {
  const auto stack =
      network({dimension("a", Shape::ring, 2), dimension("b", Shape::fully_connected, 3),
               dimension("one", Shape::ring, 1), dimension("c", Shape::switched, 2)});
  EXPECT_EQ(spell(*stack, 0, 11), "0>1 1>5 5>c.switch5 c.switch5>11");
  const Route route = route_of(*stack, 0, 11);
  EXPECT_EQ(route.latency, 4us);
  EXPECT_EQ(stack->link(route.hops.back().link).axis, 3);
  EXPECT_EQ(stack->axes()[3].stride, 6);
  EXPECT_EQ(stack->diameter(), 4);
  EXPECT_EQ(stack->injection(NpuId{7}), 400_GBps);
}

TEST(Stack, OfOneNpuHasNoLinks) {
  for (const auto& [name, shape] : kShapes) {
    const auto lone =
        network({shape == Shape::graph ? graph_dimension({1}) : dimension("d", shape, 1)});
    EXPECT_EQ(lone->link_count(), 0) << name;
    EXPECT_EQ(lone->axes().size(), 1) << name;
    EXPECT_EQ(spell(*lone, 0, 0), "") << name;
  }
}

TEST(Grid, RoutesOneSideAfterAnother) {
  const auto mesh = network({dimension("m", Shape::mesh, 12, {4, 3})});
  EXPECT_EQ(spell(*mesh, 3, 8), "3>2 2>1 1>0 0>4 4>8");
  EXPECT_EQ(mesh->injection(NpuId{0}), 200_GBps);
  EXPECT_EQ(mesh->injection(NpuId{5}), 400_GBps);
  EXPECT_EQ(mesh->axes()[1].name, "m.y");
  EXPECT_EQ(spell(*network({dimension("t", Shape::torus, 12, {4, 3})}), 3, 8), "3>0 0>8");
  const auto cube = network({dimension("h", Shape::hypercube, 16)});
  EXPECT_EQ(spell(*cube, 5, 12), "5>4 4>12");
  EXPECT_EQ(cube->axes().size(), 1);
}

TEST(Bandwidth, OfAnNpuIsDividedAmongItsLinks) {
  const auto link_rate = [](Shape shape, std::uint32_t size) {
    DimensionSpec spec = dimension("d", shape, size);
    spec.bandwidth = 120_GBps;
    spec.bandwidth_of = BandwidthOf::npu;
    return rates_along(*network({spec}), 0, 1).front();
  };
  EXPECT_EQ(link_rate(Shape::ring, 2), 120_GBps);
  EXPECT_EQ(link_rate(Shape::ring, 5), 60_GBps);
  EXPECT_EQ(link_rate(Shape::switched, 5), 120_GBps);
  EXPECT_EQ(link_rate(Shape::fully_connected, 5), 30_GBps);
  EXPECT_EQ(link_rate(Shape::mesh, 16), 30_GBps);
  EXPECT_EQ(link_rate(Shape::torus, 64), 20_GBps);
  EXPECT_EQ(link_rate(Shape::hypercube, 8), 40_GBps);
  EXPECT_EQ(link_rate(Shape::fat_tree, 200), 120_GBps);
}

TEST(Bandwidth, OfAGroupIsOneUplinkForAllItsNpus) {
  DimensionSpec wan = dimension("wan", Shape::switched, 3);
  wan.bandwidth_of = BandwidthOf::group;
  const auto sites = network({dimension("site", Shape::fully_connected, 4), wan});
  EXPECT_EQ(spell(*sites, 4, 9), "4>5 wan.group1>wan.switch0 wan.switch0>wan.group2");
  // 4 NPUs send to 8 others each.
  EXPECT_DOUBLE_EQ(all_to_all_ns(*sites, std::not_equal_to{}), 32);

  wan.shape = Shape::ring;
  const auto cut =
      network({dimension("site", Shape::fully_connected, 4), wan}, {{"wan.group0", "wan.group1"}});
  EXPECT_EQ(spell(*cut, 1, 5), "wan.group0>wan.group2 wan.group2>wan.group1");
}

TEST(FatTree, HasAsManyTiersAsItsSizeNeeds) {
  const auto tiers = [](std::uint32_t size) {
    return network({fabric(Shape::fat_tree, size, 64)})->diameter() / 2;
  };
  // 64 ports join 64, then 64 * 32, then 64 * 32 * 32.
  EXPECT_THAT(
      (std::vector{tiers(64), tiers(65), tiers(2048), tiers(2049), tiers(65'536), tiers(131'072)}),
      ElementsAre(1, 2, 2, 3, 3, 4));
}

TEST(FatTree, PoolsParallelLinksWhenSprayingAndNamesThemOnAPath) {
  const auto tree = network({fabric(Shape::fat_tree, 16, 4)});
  EXPECT_EQ(spell(*tree, 0, 1), "0>net.leaf0 net.leaf0>1");
  EXPECT_EQ(spell(*tree, 0, 2),
            "0>net.leaf0 net.leaf0>net.spine0..1 net.spine0..1>net.leaf1 net.leaf1>2");
  EXPECT_THAT(rates_along(*tree, 0, 15),
              ElementsAre(100_GBps, 200_GBps, 400_GBps, 400_GBps, 200_GBps, 100_GBps));
  EXPECT_EQ(tree->path_count(NpuId{0}, NpuId{15}), 4);
  Route route;
  tree->path(NpuId{0}, NpuId{15}, 3, route);
  EXPECT_EQ(spell(*tree, route),
            "0>net.leaf0 net.leaf0>net.spine1 net.spine1>net.core3 net.core3>net.spine7 "
            "net.spine7>net.leaf7 net.leaf7>15");
}

TEST(FatTree, OversubscribedTwiceHalvesAFabricBoundAllToAll) {
  DimensionSpec spec = fabric(Shape::fat_tree, 32, 8);
  const auto across_leaves = [](std::uint32_t src, std::uint32_t dst) {
    return src / 4 != dst / 4;
  };
  // A leaf's 4 NPUs send to 28 others each, over 4 uplinks, or 2, or the worth of 4/3.
  for (const double oversubscription : {1, 2, 3}) {
    spec.oversubscription = oversubscription;
    EXPECT_NEAR(all_to_all_ns(*network({spec}), across_leaves), 28 * oversubscription, 1e-6);
  }
}

TEST(FatTree, AboveANodeCarriesAMessageWithoutForwarding) {
  const auto cluster =
      network({dimension("nv", Shape::switched, 2), fabric(Shape::fat_tree, 8, 8)});
  EXPECT_EQ(spell(*cluster, 0, 1), "0>nv.switch0 nv.switch0>1");
  EXPECT_EQ(spell(*cluster, 0, 3), "0>net.leaf0 net.leaf0>3");
}

TEST(Rails, ChangeRailInTheNodeOrAcrossTheSpine) {
  const DimensionSpec node = dimension("nv", Shape::fully_connected, 2);
  DimensionSpec rails = fabric(Shape::rail_optimized, 4, 8);
  EXPECT_EQ(spell(*network({node, rails}), 0, 7), "0>1 1>net.leaf1 net.leaf1>7");
  rails.pxn = false;
  EXPECT_EQ(spell(*network({node, rails}), 0, 6), "0>net.leaf0 net.leaf0>6");
  EXPECT_EQ(spell(*network({node, rails}), 0, 7),
            "0>net.leaf0 net.leaf0>net.spine0..3 net.spine0..3>net.leaf1 net.leaf1>7");
  rails.shape = Shape::rail_only;
  EXPECT_EQ(spell(*network({node, rails}), 0, 7), "0>1 1>net.leaf1 net.leaf1>7");
}

TEST(Rails, AreAllWiredAlikeAtAnySize) {
  for (const std::uint32_t nodes : {33U, 288U, 1152U, 16'384U}) {
    const auto cluster =
        network({dimension("nv", Shape::switched, 8), fabric(Shape::rail_optimized, nodes, 64)});
    for (std::uint32_t rail = 0; rail < 8; ++rail) {
      // A leaf holds 32 nodes of a rail, and a spine 32 leaves.
      EXPECT_EQ(route_of(*cluster, rail, (8 * (nodes - 1)) + rail).hops.size(),
                nodes <= 1024 ? 4 : 6);
    }
  }
}

TEST(Dragonfly, TakesOneGlobalLinkAndAtMostTwoLocalOnes) {
  DimensionSpec spec = dimension("d", Shape::dragonfly, 72);
  EXPECT_THAT(describe(spec), HasSubstr("2 per router, 4 routers per group, 9 groups"));
  // Group 2 is second ahead of group 0, and group 0 seventh ahead of group 2.
  EXPECT_EQ(
      spell(*network({spec}), 0, 16),
      "0>d.router0 d.router0>d.router1 d.router1>d.router10 d.router10>d.router8 d.router8>16");
  // Balanced, the NPUs' own links are the busiest. A global link carries 8 x 8 messages.
  EXPECT_DOUBLE_EQ(all_to_all_ns(*network({spec}), std::not_equal_to{}), 71);
  spec.oversubscription = 2;
  EXPECT_DOUBLE_EQ(all_to_all_ns(*network({spec}), std::not_equal_to{}), 128);
}

TEST(Ecmp, HashesAPairToOnePathThatDependsOnTheSeed) {
  const NetworkSpec spec{{fabric(Shape::fat_tree, 32, 8)}, Routing::ecmp};
  std::map<std::string, int> seeds;
  for (std::uint64_t seed = 0; seed < 400; ++seed)
    ++seeds[spell(*build_topology(spec, seed), 0, 31)];
  EXPECT_EQ(seeds.size(), 4);
  for (const auto& [path, count] : seeds) EXPECT_NEAR(count, 100, 35) << path;  // 4 sigma

  const auto tree = build_topology(spec, 1);
  Route route;
  tree->path(NpuId{0}, NpuId{31}, 5, route);
  EXPECT_EQ(tree->path_count(NpuId{0}, NpuId{31}), 1);
  EXPECT_EQ(spell(*tree, route), spell(*build_topology(spec, 1), 0, 31));
  // Sprayed, a shift by one leaf takes 1 ns.
  EXPECT_GE(all_to_all_ns(*tree, [](auto src, auto dst) { return dst == (src + 4) % 32; }), 2);
}

TEST(Graph, SpraysOverParallelLinksAndEqualPaths) {
  LinkGraph graph{3, {"s"}};
  add_cable(graph, 0, 1);
  add_cable(graph, 0, 1);
  add_cable(graph, 0, 3);
  add_cable(graph, 1, 2);
  add_cable(graph, 3, 2);
  graph.edges[4].latency = 5us;
  const auto topology = network({graph_dimension(graph)});
  EXPECT_EQ(spell(*topology, 0, 2), "0>1:25 0>1:25 0>s:50 1>2:50 s>2:50");
  EXPECT_EQ(route_of(*topology, 0, 2).latency, 6us);
  EXPECT_EQ(topology->path_count(NpuId{0}, NpuId{2}), 4);
}

TEST(Graph, PrefersLinksInsideServersAmongPathsOfEqualLength) {
  // The way over the spine has four links too, but all of them slow.
  EXPECT_EQ(spell(*network({graph_dimension(railed_servers(2))}), 0, 5),
            "0>nv0:50 0>leaf0:50 nv0>1:50 leaf0>4:50 1>leaf1:50 4>nv1:50 leaf1>5:50 nv1>5:50");
}

TEST(Graph, HasLogicalAxesAndCanBeStacked) {
  DimensionSpec spec = graph_dimension(railed_servers(2));
  spec.sides = {4, 2};
  const auto stack = network({spec, dimension("top", Shape::ring, 2)});
  EXPECT_EQ(spell(*stack, 8, 1), "8>graph.1.nv0 graph.1.nv0>9 9>1");
  const auto axis = [&](std::uint32_t dst) {
    return stack->link(route_of(*stack, 0, dst).hops.front().link).axis;
  };
  EXPECT_THAT((std::vector{axis(1), axis(4), axis(8)}), ElementsAre(0, 1, 2));
}

TEST(Graph, GivesThreadsThatShareItTheSameRoutes) {
  const auto all_routes = [](const Topology& topology) {
    std::string text;
    for (std::uint32_t pair = 0; pair < 32 * 32; ++pair)
      text += spell(topology, pair / 32, pair % 32);
    return text;
  };
  const auto shared = network({graph_dimension(railed_servers(8))});
  std::vector<std::string> seen(3);
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (std::string& text : seen) threads.emplace_back([&] { text = all_routes(*shared); });
  }
  EXPECT_EQ(seen, std::vector(3, all_routes(*network({graph_dimension(railed_servers(8))}))));
}

TEST(RingOrder, IsNpuOrderOnSwitchesAndASnakeOnGrids) {
  EXPECT_THAT(ring_of(*network({dimension("s", Shape::switched, 8)}), {5, 1, 7, 2}),
              ElementsAre(1, 2, 5, 7));
  EXPECT_EQ(lap_time(*network({dimension("m", Shape::mesh, 12, {4, 3})})), 12us);
  EXPECT_EQ(lap_time(*network({dimension("m", Shape::mesh, 30, {3, 2, 5})})), 30us);
  EXPECT_EQ(lap_time(*network({dimension("t", Shape::torus, 45, {3, 3, 5})})), 45us);
  EXPECT_EQ(lap_time(*network({dimension("h", Shape::hypercube, 32)})), 32us);
  EXPECT_EQ(lap_time(*network({dimension("m", Shape::mesh, 25)}), {6, 7, 8, 11, 12, 13}), 6us);
}

TEST(RingOrder, FindsAHamiltonianCycleInAListOfTorusLinks) {
  for (const std::uint32_t side : {4U, 5U, 8U}) {
    LinkGraph graph{side * side};
    const auto scrambled = [&](std::uint32_t x, std::uint32_t y) {
      return ((x % side) + (y % side * side)) * 7 % graph.npus;
    };
    for (std::uint32_t x = 0; x < side; ++x) {
      for (std::uint32_t y = 0; y < side; ++y) {
        add_cable(graph, scrambled(x, y), scrambled(x + 1, y));
        add_cable(graph, scrambled(x, y), scrambled(x, y + 1));
      }
    }
    EXPECT_EQ(lap_time(*network({graph_dimension(graph)})), 1us * graph.npus);
  }
}

TEST(RingOrder, KeepsToFastLinksAndFollowsOneWayLinks) {
  LinkGraph graph{5};
  for (std::uint32_t npu = 0; npu < 5; ++npu) {
    graph.edges.push_back({npu, (npu + 1) % 5, 25_GBps, 1us});
    graph.edges.push_back({npu, (npu + 3) % 5, 50_GBps, 1us});
  }
  EXPECT_THAT(ring_of(*network({graph_dimension(graph)})), ElementsAre(0, 3, 1, 4, 2));
}

TEST(RingOrder, KeepsServersTogetherAndLeavesThemAlongARail) {
  const auto servers = network({graph_dimension(railed_servers(5))});
  const std::vector<std::uint32_t> ring = ring_of(*servers);
  int crossings = 0;
  for (std::size_t place = 0; place < 20; ++place) {
    crossings += ring[place] / 4 != ring[(place + 1) % 20] / 4 ? 1 : 0;
  }
  EXPECT_EQ(crossings, 5);
  EXPECT_EQ(lap_time(*servers), 40us);
}

TEST(Faults, ASlowLinkChangesItselfAndNoRoute) {
  const auto ring = network({dimension("r", Shape::ring, 8)}, {{"2", "1", 0.25}});
  EXPECT_THAT(rates_along(*ring, 0, 3), ElementsAre(100_GBps, 25_GBps, 100_GBps));
  EXPECT_THAT(rates_along(*ring, 2, 1), ElementsAre(25_GBps));
  EXPECT_EQ(ring->injection(NpuId{1}), 125_GBps);
}

TEST(Faults, AFailedLinkMovesOnlyTheTrafficThatCrossedIt) {
  const auto ring = network({dimension("r", Shape::ring, 4)}, {{"0", "1"}});
  EXPECT_EQ(spell(*ring, 0, 1), "0>3 3>2 2>1");
  EXPECT_EQ(spell(*ring, 0, 2), "0>3 3>2");
  EXPECT_EQ(spell(*ring, 2, 3), "2>3");
  EXPECT_EQ(ring->injection(NpuId{0}), 100_GBps);
}

TEST(Faults, AnNpuWithoutItsAdapterSendsThroughItsNeighbours) {
  const auto cluster =
      network({dimension("nv", Shape::fully_connected, 3), fabric(Shape::rail_only, 2, 8)},
              {{"0", " NET.Leaf0"}});
  EXPECT_EQ(
      spell(*cluster, 0, 3),
      "0>1:50 0>2:50 1>net.leaf1:50 2>net.leaf2:50 net.leaf1>4:50 net.leaf2>5:50 4>3:50 5>3:50");
}

TEST(Faults, OnOneCableOfAPoolAreNotAveragedOverIt) {
  const auto shift = [](std::uint32_t src, std::uint32_t dst) { return dst == (src + 4) % 32; };
  const auto time = [&](double speed) {
    return all_to_all_ns(
        *network({fabric(Shape::fat_tree, 32, 8)}, {{"net.leaf0", "net.spine2", speed}}), shift);
  };
  EXPECT_DOUBLE_EQ(time(0.1), 10);     // It still gets its quarter of four messages.
  EXPECT_DOUBLE_EQ(time(0), 4.0 / 3);  // The other three uplinks take them all.
}

TEST(Faults, AreRefusedWithRealNamesOrTheTwoSidesOfASplit) {
  const std::vector tree{fabric(Shape::fat_tree, 8, 4)};
  EXPECT_THAT(refusal_of(tree, {{"3", "net.leaf0"}}), HasSubstr("3 is joined to net.leaf1"));
  EXPECT_THAT(refusal_of(tree, {{"a", "b"}}),
              HasSubstr(R"("0" and "net.leaf0"; "net.leaf0" and "net.spine0")"));
  EXPECT_THAT(refusal_of(tree, {{"0", "net.leaf0", 2}}), HasSubstr("speed of 2"));
  EXPECT_THAT(refusal_of(tree, {{"net.leaf1", "net.spine0"}, {"net.leaf1", "net.spine1"}}),
              HasSubstr("one side has 0 to 1, 4 to 7; the other has 2 to 3"));
  EXPECT_THAT(refusal_of({dimension("f", Shape::fully_connected, 100'000)}, {{"0", "1"}}),
              HasSubstr("at most"));
}

}  // namespace
}  // namespace astra::testing
