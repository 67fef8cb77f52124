#include <algorithm>
#include <vector>

#include <gmock/gmock.h>

#include "tests/topologies/networks.hpp"
#include "topologies/hardware.hpp"
#include "topologies/link_map.hpp"

namespace astra::testing {

using namespace topologies;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The nanoseconds for 100 bytes from each NPU to each other, which one link takes 1 ns for.
double busiest_in_all_to_all(const Topology& topology) {
  std::vector<NpuId> npus;
  npus.reserve(topology.npu_count());
  for (std::uint32_t npu = 0; npu < topology.npu_count(); ++npu) npus.push_back(NpuId{npu});
  Route all;
  topology.route_all_pairs(npus, all);
  double most = 0;
  for (const Hop& hop : all.hops) {
    const auto rate = static_cast<double>(topology.link(hop.link).bandwidth.bytes_per_second);
    most = std::max(most, hop.share * 100e9 / rate);
  }
  return most;
}

DimensionSpec tree_of_pods(Shape shape, std::uint32_t size, std::uint32_t radix, double between) {
  DimensionSpec tree = fabric(shape, size, radix);
  tree.upper_oversubscription = {between};
  return tree;
}

TEST(Tiers, PodsHaveTheirBandwidthOverTheRatioBetweenThem) {
  // 4 pods of 16: each sends 16 x 48 messages over 16 / ratio links.
  for (const double ratio : {2.0, 3.0, 7.0}) {
    EXPECT_NEAR(busiest_in_all_to_all(*network({tree_of_pods(Shape::fat_tree, 64, 8, ratio)})),
                48 * ratio, 1e-6);
  }
  // One pod is non-blocking, and two are apart although two tiers could join them.
  EXPECT_NEAR(busiest_in_all_to_all(*network({tree_of_pods(Shape::fat_tree, 16, 8, 7)})), 15, 1e-6);
  EXPECT_NEAR(busiest_in_all_to_all(*network({tree_of_pods(Shape::fat_tree, 32, 8, 7)})), 112,
              1e-6);
}

TEST(Tiers, TheRatiosOfTiersMultiply) {
  DimensionSpec tree = tree_of_pods(Shape::fat_tree, 64, 8, 3);
  tree.oversubscription = 2;
  EXPECT_NEAR(busiest_in_all_to_all(*network({tree})), 48 * 6, 1e-6);
}

TEST(Tiers, APodOfRailsIsWholeServers) {
  // Two rails, so a pod is 8 servers. 32 servers are 4 pods, as above.
  const auto topology = network(
      {dimension("server", Shape::switched, 2), tree_of_pods(Shape::rail_optimized, 32, 8, 4)});
  EXPECT_NEAR(busiest_in_all_to_all(*topology), 48 * 4, 1e-6);
  EXPECT_EQ(route_of(*topology, 0, 14).hops.size(), 4);
  EXPECT_EQ(route_of(*topology, 0, 16).hops.size(), 6);
}

TEST(Tiers, FewerUplinksNeedFewerParts) {
  // 4 pods of 4 leaves and 4 spines. At 4:1 a spine has one uplink, and 16 ports fill 2 cores. A
  // spine's 5 ports leave no room for a second.
  EXPECT_THAT(count_hardware({{tree_of_pods(Shape::fat_tree, 64, 8, 4)}}, {}).counts,
              ElementsAre(16 + 16 + 2, 64, 2 * (64 + 64 + 16), 64 + 64 + 16));
}

TEST(Tiers, APodMayUseThePortsThatItsUplinksLeave) {
  // Pods of 6 leaves at 3:1 fill spines of 8 ports. Each sends 24 x 48 messages over 8 links.
  DimensionSpec tree = tree_of_pods(Shape::fat_tree, 72, 8, 3);
  tree.pod_size = 24;
  EXPECT_NEAR(busiest_in_all_to_all(*network({tree})), 24 * 48 / 8.0, 1e-6);
  EXPECT_THAT(count_hardware({{tree}}, {}).counts,
              ElementsAre(18 + 12 + 4, 72, 2 * (72 + 72 + 24), 72 + 72 + 24));
  tree.upper_oversubscription = {2};
  EXPECT_THAT(refusal_of({tree}), HasSubstr("needs 9 ports, and has 8"));
}

TEST(Tiers, RefusesRatiosForTiersThatAreNotThere) {
  DimensionSpec tree = tree_of_pods(Shape::fat_tree, 32, 8, 7);
  tree.tiers = 2;
  EXPECT_THAT(refusal_of({tree}), HasSubstr("tier 2 has no uplinks"));
  EXPECT_THAT(refusal_of({tree_of_pods(Shape::dragonfly, 72, 8, 7)}), HasSubstr("has one"));
  EXPECT_THAT(refusal_of({tree_of_pods(Shape::fat_tree, 32, 8, 0.5)}), HasSubstr("out of range"));
}

TEST(LinkMap, SaysWhichSwitchesReduce) {
  DimensionSpec servers = graph_dimension(railed_servers(2));
  servers.sides = {4, 2};
  servers.in_network_reduction = true;
  servers.reducing_switches = {"nv0", "nv1"};
  const auto topology = network({servers});
  const std::vector<bool> reduces = topology->link_map().reduces;
  EXPECT_EQ(std::count(reduces.begin(), reduces.end(), true), 2);
  EXPECT_TRUE(reduces.back());
  EXPECT_TRUE(topology->axes()[0].reduces);
  EXPECT_FALSE(topology->axes()[1].reduces);
  servers.reducing_switches = {"nv2"};
  EXPECT_THAT(refusal_of({servers}), HasSubstr("which is no switch"));
}

TEST(LinkMap, PutsTheLimitOfAFoldedRingBeforeItsTwoLinks) {
  DimensionSpec ring = dimension("ring", Shape::ring, 4);
  ring.folds_directions = true;
  const auto topology = network({ring});
  const LinkMap map = topology->link_map();
  EXPECT_EQ(map.arcs.size(), 4 + 8);
  for (const LinkMap::Arc& arc : map.arcs) EXPECT_EQ(arc.src < 4, topology->is_limit(arc.link));
}

}  // namespace
}  // namespace astra::testing
