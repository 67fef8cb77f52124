#include <gmock/gmock.h>

#include "tests/topologies/networks.hpp"

namespace astra::testing {

using namespace topologies;

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Building, RefusesWhatCannotBeBuiltOrWouldBeIgnored) {
  const auto changed = [](Shape shape, const auto& change) {
    DimensionSpec spec = fabric(shape, 100, 8);
    change(spec);
    return refusal_of({dimension("nv", Shape::switched, 2), spec});
  };
  EXPECT_THAT(changed(Shape::fat_tree, [](auto& spec) { spec.tiers = 3; }),
              HasSubstr("3 tiers of 8-port switches cannot join 200 NPUs"));
  EXPECT_THAT(changed(Shape::fat_tree, [](auto& spec) { spec.radix = 3; }), HasSubstr("radix 3"));
  EXPECT_THAT(changed(Shape::ring, [](auto& spec) { spec.oversubscription = 2; }),
              HasSubstr("oversubscription means nothing to topology ring"));
  EXPECT_THAT(changed(Shape::rail_only, [](auto& spec) { spec.bandwidth_of = BandwidthOf::group; }),
              HasSubstr("rails need a link for each NPU"));
  EXPECT_THAT(changed(Shape::ring, [](auto& spec) { spec.name = "NV"; }),
              HasSubstr("name is taken"));
  EXPECT_THAT(changed(Shape::ring, [](auto& spec) { spec.size = 1U << 22U; }), HasSubstr("limit"));
  EXPECT_THAT(refusal_of({dimension("t", Shape::torus, 15, {4, 4})}), HasSubstr("multiply to 16"));
  EXPECT_THAT(refusal_of({dimension("h", Shape::hypercube, 12)}), HasSubstr("use 8 or 16"));
  EXPECT_THAT(refusal_of({}), HasSubstr("0 dimensions"));
  EXPECT_THAT(refusal_of({graph_dimension({2, {}, {{0, 1, 1_GBps}}})}),
              AllOf(HasSubstr("both ways"), HasSubstr("one side has 0; the other has 1")));
}

TEST(Resizing, FitsTheOutermostDimensionToTheNpus) {
  const auto resized = [](const DimensionSpec& outer, std::uint32_t npus) {
    NetworkSpec spec{{dimension("nv", Shape::switched, 8), outer}};
    resize_network(spec, npus);
    const std::string text = describe(spec.dimensions.back());
    return text.substr(0, text.find(", 100 GB/s"));
  };
  EXPECT_EQ(resized(dimension("s", Shape::switched, 128), 20), "switch of 3");
  EXPECT_EQ(resized(dimension("s", Shape::switched, 128), 4), "switch of 1");
  EXPECT_EQ(resized(dimension("t", Shape::torus, 64, {4, 4, 4}), 1024), "torus of 4x4x8");
  EXPECT_EQ(resized(dimension("t", Shape::torus, 64, {2, 32}), 512), "torus of 2x32");
  EXPECT_EQ(resized(dimension("h", Shape::hypercube, 4), 40), "hypercube of 8");
  EXPECT_THAT(resized(dimension("d", Shape::dragonfly, 72, {2, 4, 9}), 136), HasSubstr("3 groups"));
  EXPECT_THAT(refusal([&] { return resized(graph_dimension(railed_servers(1)), 33); }),
              HasSubstr("cannot grow"));
}

TEST(Describing, SaysWhatABandwidthIsOf) {
  DimensionSpec spec{.shape = Shape::fat_tree, .size = 2048, .oversubscription = 2};
  EXPECT_EQ(describe(spec),
            "fat-tree of 2,048, 64-port switches, 2:1 oversubscribed, 50 GB/s per NPU each way, "
            "1 us per link");
  EXPECT_EQ(describe(graph_dimension(railed_servers(2))),
            "graph of 8, 7 switches, 40 one-way links of 100 GB/s to 400 GB/s and 1 us");
}

}  // namespace
}  // namespace astra::testing
