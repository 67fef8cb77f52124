#include "topologies/hardware.hpp"

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "tests/topologies/networks.hpp"

namespace astra::testing {

using namespace topologies;

namespace {

using ::testing::ElementsAre;

/// Switches, NICs, transceivers and cables.
PartCounts parts_of(std::vector<DimensionSpec> dimensions) {
  return count_hardware({std::move(dimensions)}, {}).counts;
}

DimensionSpec server_of(std::uint32_t npus) { return dimension("server", Shape::switched, npus); }

TEST(Hardware, DirectShapesHaveACableForEachEdgeAndNoSwitch) {
  EXPECT_THAT(parts_of({dimension("d", Shape::ring, 8)}), ElementsAre(0, 16, 16, 8));
  EXPECT_THAT(parts_of({dimension("d", Shape::ring, 2)}), ElementsAre(0, 2, 2, 1));
  EXPECT_THAT(parts_of({dimension("d", Shape::torus, 64, {4, 4, 4})}),
              ElementsAre(0, 384, 384, 192));
  // 3 rows of 3 edges, and 4 columns of 2.
  EXPECT_THAT(parts_of({dimension("d", Shape::mesh, 12, {4, 3})}), ElementsAre(0, 34, 34, 17));
  EXPECT_THAT(parts_of({dimension("d", Shape::hypercube, 16)}), ElementsAre(0, 64, 64, 32));
  EXPECT_THAT(parts_of({dimension("d", Shape::fully_connected, 5)}), ElementsAre(0, 20, 20, 10));
  EXPECT_THAT(parts_of({dimension("d", Shape::switched, 1)}), ElementsAre(0, 0, 0, 0));
}

TEST(Hardware, AFullFatTreeOfKPortSwitchesHasFiveQuartersKSquared) {
  for (const std::uint32_t k : {4U, 8U, 48U}) {
    const std::uint32_t hosts = k * k * k / 4;
    EXPECT_THAT(parts_of({fabric(Shape::fat_tree, hosts, k)}),
                ElementsAre(5 * k * k / 4, hosts, 6 * hosts, 3 * hosts));
  }
}

TEST(Hardware, SpinesWithFewPortsShareASwitch) {
  // 8 leaves have 256 uplinks, which fill 4 spines. At 2:1 they have half as many.
  DimensionSpec rails = fabric(Shape::rail_optimized, 32, 64);
  EXPECT_THAT(parts_of({server_of(8), rails}), ElementsAre(8 + 4, 256, 1024, 512));
  rails.oversubscription = 2;
  EXPECT_THAT(parts_of({server_of(8), rails}), ElementsAre(8 + 2, 256, 768, 384));
}

TEST(Hardware, RailOnlyNetworksLeaveOutWhatJoinsTheRails) {
  // 32,768 NPUs in 256 rails of 128. With 64 ports, joined rails take three tiers (1,024 + 1,024 +
  // 512), and a rail alone takes 4 leaves and 2 spines. With 256 ports, two rails fill a switch.
  const auto counts = [](Shape shape, std::uint32_t radix) {
    return parts_of({server_of(256), fabric(shape, 128, radix)});
  };
  EXPECT_THAT(counts(Shape::rail_optimized, 64), ElementsAre(2560, 32768, 196608, 98304));
  EXPECT_THAT(counts(Shape::rail_only, 64), ElementsAre(1536, 32768, 131072, 65536));
  EXPECT_THAT(counts(Shape::rail_optimized, 256), ElementsAre(384, 32768, 131072, 65536));
  EXPECT_THAT(counts(Shape::rail_only, 256), ElementsAre(128, 32768, 65536, 32768));
}

TEST(Hardware, ADragonflyHasTerminalLocalAndGlobalCables) {
  // 72 to the NPUs, 6 in each of 9 groups, and 36 between groups.
  EXPECT_THAT(parts_of({dimension("d", Shape::dragonfly, 72, {2, 4, 9})}),
              ElementsAre(36, 72, 324, 162));
}

TEST(Hardware, EachLineOfNpusHasItsOwnCopyUnlessTheyShareAnUplink) {
  DimensionSpec outer = dimension("outer", Shape::switched, 4);
  EXPECT_THAT(parts_of({server_of(8), outer}), ElementsAre(8, 32, 64, 32));
  outer.bandwidth_of = BandwidthOf::group;
  EXPECT_THAT(parts_of({server_of(8), outer}), ElementsAre(1, 4, 8, 4));

  DimensionSpec inner = server_of(8);
  inner.cabling = Cabling::copper;
  EXPECT_THAT(parts_of({inner, outer}), ElementsAre(4 + 1, 32 + 4, 8, 32 + 4));
}

TEST(Hardware, OppositeLinksOfAGraphAreOneCable) {
  LinkGraph graph{3, {"hub"}};
  add_cable(graph, 0, 3);
  add_cable(graph, 0, 3);
  add_cable(graph, 1, 3);
  graph.edges.push_back({1, 2, 100_GBps, 1us});
  graph.edges.push_back({2, 0, 100_GBps, 1us});
  EXPECT_THAT(parts_of({graph_dimension(graph)}), ElementsAre(1, 7, 10, 5));
}

TEST(Hardware, APriceIsForEachPartOrForItsBandwidth) {
  // 16 NPUs at 100 GB/s under 4 leaves and 2 spines: 32 cables, with 48 ends on switches.
  DimensionSpec tree = fabric(Shape::fat_tree, 16, 8);
  tree.prices[index_of(NetworkPart::nic)] = Price{1000};
  const Prices prices{Price{20'000}, {Price{300, 50_GBps}, Price{1}, Price{2, 1_GBps}}};
  const Hardware hardware = count_hardware({{tree}}, prices);
  EXPECT_DOUBLE_EQ(hardware.dimensions[0].dollars, (48 * 600) + (16 * 1000) + (64 * 200));
  EXPECT_EQ(hardware.dollars, 57'600 + (16 * 20'000));
  EXPECT_THAT(hardware.unpriced, ElementsAre("net.cable"));

  tree.bandwidth = 200_GBps;
  EXPECT_DOUBLE_EQ(count_hardware({{tree}}, prices).dimensions[0].dollars,
                   (48 * 1200) + (16 * 1000) + (64 * 400));
  EXPECT_EQ(count_hardware({{server_of(8)}}, {}).dollars, std::nullopt);
}

TEST(Hardware, CablesAndTheirBandwidthAreThoseOfTheLinksThatAreSimulated) {
  Random random{1};
  const auto from_one_to = [&](std::uint32_t most) {
    return static_cast<std::uint32_t>(random.below(most)) + 1;
  };
  for (int trial = 0; trial < 300; ++trial) {
    DimensionSpec inner = server_of(from_one_to(5));
    inner.cabling = Cabling::copper;
    DimensionSpec outer =
        dimension("outer", kShapes[random.below(kShapes.size() - 1)].value, from_one_to(40));
    outer.bandwidth_of = random.below(2) == 0 ? BandwidthOf::npu : BandwidthOf::link;
    outer.radix = 3 + from_one_to(12);
    if (outer.shape == Shape::hypercube) outer.size = 1U << from_one_to(5);
    if (outer.shape >= Shape::fat_tree) outer.oversubscription = 0.5 + (0.5 * from_one_to(4));
    const NetworkSpec spec{{inner, outer}, Routing::ecmp};  // Which pools no links.

    const auto topology = build_topology(spec, 1);
    std::int64_t links = 0;
    double gigabytes = 0;
    for (std::uint64_t id = 0; id < topology->link_count(); ++id) {
      const std::int64_t rate = topology->link(LinkId{id}).bandwidth.bytes_per_second;
      links += rate > 0 ? 1 : 0;
      gigabytes += static_cast<double>(rate) / 1e9;
    }
    Prices prices;
    prices.parts[index_of(NetworkPart::cable)] = Price{2, 1_GBps};
    const Hardware hardware = count_hardware(spec, prices);
    EXPECT_EQ(2 * hardware.counts[index_of(NetworkPart::cable)], links) << describe(outer);
    EXPECT_NEAR(hardware.dollars.value_or(-1), gigabytes, 1e-3) << describe(outer);
  }
}

}  // namespace
}  // namespace astra::testing
