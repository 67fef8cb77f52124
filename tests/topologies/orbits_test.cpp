// The symmetries that a topology claims, against its routes.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "tests/topologies/networks.hpp"

namespace astra::testing {
namespace {

std::vector<DimensionSpec> repeating_network(Random& random) {
  const auto any = [&](auto... items) {
    return std::array{items...}[random.below(sizeof...(items))];
  };
  const DimensionSpec server = dimension(
      "server", any(Shape::switched, Shape::fully_connected, Shape::ring), any(1U, 2U, 3U, 4U));
  DimensionSpec tree =
      fabric(any(Shape::fat_tree, Shape::rail_optimized, Shape::rail_optimized, Shape::rail_only),
             any(2U, 4U, 6U, 8U), any(4U, 6U, 8U, 12U));
  tree.pxn = any(true, false);
  tree.oversubscription = any(1.0, 2.0);
  if (tree.shape == Shape::fat_tree) tree.bandwidth_of = any(BandwidthOf::npu, BandwidthOf::group);
  if (any(true, false, false)) {
    tree.radix = 12;
    tree.pod_size = tree.bandwidth_of == BandwidthOf::group ? 2 : 2 * server.size;
  }
  const std::uint32_t side = any(2U, 3U, 4U);
  switch (random.below(6)) {
    case 0:
      return {dimension("grid", any(Shape::torus, Shape::mesh), 6 * side, {side, 6})};
    case 1:
      return {server, dimension("fly", Shape::dragonfly, 4 * side, {2, 2, side})};
    case 2:
      return {server, dimension("top", any(Shape::switched, Shape::fully_connected), 6)};
    default:
      return {server, tree};
  }
}

/// Digits that do not overlap, along which the topology says that it repeats.
std::vector<Digit> claimed_digits(const Topology& topology, Random& random) {
  std::vector<Digit> digits;
  const std::uint32_t npus = topology.npu_count();
  std::uint32_t covered = 1;
  for (std::uint32_t stride = 1; stride < npus; ++stride) {
    for (std::uint32_t radix = 2; stride % covered == 0 && stride * radix <= npus; ++radix) {
      if (!topology.repeats_along({stride, radix}) || random.below(3) == 0) continue;
      digits.push_back({stride, radix});
      covered = stride * radix;
    }
  }
  return digits;
}

/// Where a shift takes each link that some route crosses, found from the routes alone.
std::map<LinkId, LinkId> images_under(const Topology& topology, Digit digit) {
  const auto shifted = [&](std::uint32_t npu) {
    return NpuId{digit.cleared(npu) + ((digit.of(npu) + 1) % digit.radix * digit.stride)};
  };
  std::map<LinkId, LinkId> images;
  Route before;
  Route after;
  bool agree = true;
  for (std::uint32_t src = 0; src < topology.npu_count(); ++src) {
    for (std::uint32_t dst = 0; dst < topology.npu_count(); ++dst) {
      topology.route(NpuId{src}, NpuId{dst}, before);
      topology.route(shifted(src), shifted(dst), after);
      const auto is_image = [&](const Hop& from, const Hop& to) {
        return from.share == to.share &&
               images.try_emplace(from.link, to.link).first->second == to.link;
      };
      agree = agree && before.latency == after.latency &&
              std::ranges::equal(before.hops, after.hops, is_image);
    }
  }
  EXPECT_TRUE(agree) << "stride " << digit.stride << ", radix " << digit.radix;
  return images;
}

TEST(AShift, MapsRoutesOntoRoutesAndALinkAroundItsOrbit) {
  std::size_t claims = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 1};
    const auto topology = network(repeating_network(random));
    const std::vector<Digit> digits = claimed_digits(*topology, random);
    claims += digits.size();
    std::vector<std::map<LinkId, LinkId>> images;
    images.reserve(digits.size());
    for (const Digit digit : digits) images.push_back(images_under(*topology, digit));
    if (images.empty()) continue;

    std::set<LinkId> seen;
    for (const auto& [link, image] : images.front()) {
      if (!seen.insert(link).second) continue;
      std::vector orbit{link};
      for (std::size_t index = 0; index < orbit.size(); ++index) {
        for (const auto& map : images) {
          if (seen.insert(map.at(orbit[index])).second) orbit.push_back(map.at(orbit[index]));
        }
      }
      const LinkId first = topology->orbit(link, digits).first;
      EXPECT_EQ(std::ranges::count(orbit, first), 1);
      for (const LinkId member : orbit) {
        const LinkOrbit found = topology->orbit(member, digits);
        ASSERT_TRUE(found.first == first && found.size == orbit.size());
        ASSERT_EQ(topology->link(member).bandwidth, topology->link(link).bandwidth);
      }
    }
  }
  EXPECT_GE(claims, 50);
}

TEST(ATree, RepeatsAlongDigitsThatKeepItsLeavesWhole) {
  // Four NPUs on each of six leaves.
  const std::vector tree{fabric(Shape::fat_tree, 24, 8)};
  EXPECT_TRUE(network(tree)->repeats_along({1, 4}));
  EXPECT_TRUE(network(tree)->repeats_along({4, 6}));
  EXPECT_FALSE(network(tree)->repeats_along({1, 3}));
  EXPECT_FALSE(network(tree)->repeats_along({2, 4}));
  EXPECT_FALSE(network(tree, {}, Routing::ecmp)->repeats_along({1, 4}));
  EXPECT_FALSE(network(tree, {{"0", "net.leaf0", 0.5}})->repeats_along({1, 4}));
}

}  // namespace
}  // namespace astra::testing
