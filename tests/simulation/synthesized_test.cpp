#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "collectives/synthesis/chunk_schedule.hpp"
#include "simulation/collective_timing.hpp"
#include "tests/simulation/setups.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using enum CollectiveKind;

Settings in_phases(std::vector<DimensionSpec> dimensions, const KindPolicy& policy) {
  Settings settings = with_policy(cluster_of(std::move(dimensions)), policy);
  settings.cluster.collectives.chunks = 0;
  settings.grain = Grain::phases;
  return settings;
}

/// Each row has two vertices and their cable's GB/s.
DimensionSpec cabled(LinkGraph graph, const std::vector<std::array<std::uint32_t, 3>>& cables,
                     Time latency = 0ns) {
  for (const auto& [first, second, rate] : cables) {
    const Bandwidth bandwidth{std::int64_t{rate} * 1'000'000'000};
    graph.edges.push_back({first, second, bandwidth, latency});
    graph.edges.push_back({second, first, bandwidth, latency});
  }
  return {.shape = Shape::graph, .size = graph.npus, .graph = std::make_shared<LinkGraph>(graph)};
}

double scripted_ns(const Settings& settings, CollectiveKind kind, Bytes size,
                   const collectives::synthesis::ChunkSchedule& chunk_schedule) {
  return to_nanoseconds(
      time_collective(settings, kind, {&size, 1}, {}, &chunk_schedule).rows[0].time);
}

TEST(InNetwork, ATreeOfSwitchesCarriesTheBufferOnceOverEachUplink) {
  // Four leaves of four, each with one link's worth up. Every link has (1 + 1/16) of 16 MB, where
  // the all-pairs messages of one switch would put three times as much on an uplink.
  DimensionSpec tree = dimension(Shape::fat_tree, 16);
  tree.radix = 8;
  tree.oversubscription = 4;
  tree.in_network_reduction = true;
  Settings settings = cluster_of({tree}, {Pattern::in_network});
  for (const Grain grain : {Grain::phases, Grain::messages}) {
    settings.grain = grain;
    EXPECT_NEAR(time_ns(settings, all_reduce, 16_MB), 17e6, 100);
  }
  EXPECT_NEAR(time_ns(in_phases({tree}, {}), all_reduce, 16_MB), 17e6, 100);
}

TEST(StreamedTrees, AStreamTakesWhatItsSlicesTakeOneByOne) {
  // One tree down a line of four, in 256 slices of 512 bytes: 258 slots and three latencies.
  const DimensionSpec line = cabled({4}, {{0, 1, 1}, {1, 2, 1}, {2, 3, 1}}, 1us);
  const Settings on_line = in_phases({line}, {});
  const collectives::synthesis::Forest forest{
      broadcast, 4, 4, {{0, 1}, {1, 2}, {2, 3}}, {{0, 1, {}, {0, 1, 2}}}};
  const std::vector<NpuId> npus{NpuId{0}, NpuId{1}, NpuId{2}, NpuId{3}};
  const auto topology = build_topology(on_line.cluster.network, 1);
  for (const collectives::synthesis::ChunkSchedule& chunk_schedule :
       {collectives::synthesis::streamed(forest, "", *topology, npus),
        collectives::synthesis::chunked(forest, "")}) {
    EXPECT_NEAR(scripted_ns(on_line, broadcast, 128_KiB, chunk_schedule), (258 * 512) + 3000, 0.01);
  }
}

/// An all-gather's trees slice by slice, with each root on a clock.
collectives::synthesis::ChunkSchedule slice_by_slice(const collectives::synthesis::Forest& forest,
                                                     std::int64_t slices, Time slot) {
  constexpr std::int64_t kBlocks = std::int64_t{1} << 24;
  // A member has a step to wait for each slice of each tree, and then one to pass it on.
  const auto trees = static_cast<std::int64_t>(forest.trees.size());
  const auto step_of = [&](std::uint32_t member, std::int64_t tree, std::int64_t slice) {
    return static_cast<std::uint32_t>(2 * ((((member * trees) + tree) * slices) + slice));
  };
  StepGraph graph{.members = forest.members, .blocks = kBlocks, .imported = true};
  graph.steps.resize(step_of(forest.members, 0, 0));
  std::vector<Dependencies::Edge> order;
  for (std::uint32_t step = 0; step < graph.steps.size(); ++step) {
    graph.steps[step].member = step / step_of(1, 0, 0);
    if (step % 2 == 1) order.push_back({step - 1, step});
  }
  for (std::int64_t index = 0; index < trees; ++index) {
    const collectives::synthesis::Forest::Tree& tree =
        forest.trees[static_cast<std::size_t>(index)];
    const Blocks blocks{.count = std::llround(tree.share * kBlocks) / slices};
    for (std::int64_t slice = 0; slice < slices; ++slice) {
      graph.steps[step_of(tree.root, index, slice)].compute = slot * slice;
      for (const std::uint32_t edge : tree.outward) {
        graph.steps[step_of(forest.edges[edge].from, index, slice) + 1].sends.push_back(
            {step_of(forest.edges[edge].to, index, slice), blocks});
      }
    }
  }
  graph.order = {size32(graph.steps), order};
  return {{all_gather, 0, std::make_shared<const StepGraph>(std::move(graph))}};
}

TEST(StreamedTrees, AreNoFasterThanTheirSlicesOnAnUnevenGraph) {
  const Settings settings =
      in_phases({cabled({4}, {{0, 1, 3}, {1, 2, 1}, {2, 3, 2}, {3, 0, 1}, {0, 2, 1}}, 1us)}, {});
  const auto topology = build_topology(settings.cluster.network, 1);
  const std::vector<NpuId> npus{NpuId{0}, NpuId{1}, NpuId{2}, NpuId{3}};
  for (const auto& [name, kind] : collectives::synthesis::kKinds) {
    const auto [problem, links] = collectives::synthesis::pose(
        collectives::synthesis::LinkChart{*topology}, kind, 0, {&npus, 1}, {});
    const auto packing = collectives::synthesis::pack_forest(
        problem, collectives::synthesis::tightest_cut(problem, Effort::fast), Effort::fast);
    const collectives::synthesis::Forest forest =
        collectives::synthesis::forest_of(packing, 0, links, *topology, npus);
    const collectives::synthesis::ChunkSchedule streams =
        collectives::synthesis::streamed(forest, "", *topology, npus);
    const double least = packing.bound * 1e18;
    EXPECT_NEAR(scripted_ns(settings, kind, 1000_MB, streams), 1.001 * least, 0.001 * least)
        << name;
    EXPECT_GE(scripted_ns(settings, kind, 1000_MB, collectives::synthesis::chunked(forest, "")),
              least)
        << name;
    if (kind != all_gather) continue;
    const Bytes size = 32_KiB * std::ssize(forest.trees);
    ASSERT_EQ(streams.trees->slices(size), 64);
    const Time slot = from_seconds(packing.time * static_cast<double>(size.count) / 64);
    const double sliced = scripted_ns(settings, kind, size, slice_by_slice(forest, 64, slot));
    EXPECT_LE(sliced, scripted_ns(settings, kind, size, streams));
    EXPECT_GE(sliced, 0.96 * scripted_ns(settings, kind, size, streams));
  }
}

TEST(Synthesized, IsNeverSlowerThanAuto) {
  int gains = 0;
  for (std::uint64_t seed = 0; seed < 15; ++seed) {
    Random random{seed};
    std::vector<std::array<std::uint32_t, 3>> cables{{4, 5, 1 + random.below(4)}};
    for (std::uint32_t npu = 0; npu < 4; ++npu) cables.push_back({npu, 4 + (npu / 2), 2});
    cables.push_back({random.below(2), 2 + random.below(2), 1 + random.below(4)});
    const DimensionSpec spec = cabled({4, {"left", "right"}}, cables, 1us);
    const Bytes size{std::int64_t{64} << (2 * random.below(9))};
    const auto time_of = [&](const KindPolicy& policy) {
      Settings settings = in_phases({spec}, policy);
      settings.backend = seed % 3 == 0 ? Backend::analytical : Backend::flow;
      if (seed % 7 == 1) settings.backend = Backend::queueing;
      if (seed % 4 == 0) settings.cluster.network.routing = Routing::ecmp;
      return time_ns(settings, collectives::synthesis::kKinds[seed % 5].value, size);
    };
    const double automatic = time_of({});
    const double synthesized = time_of({.synthesized = true});
    EXPECT_LE(synthesized, automatic) << seed;
    gains += synthesized < 0.9 * automatic ? 1 : 0;
  }
  EXPECT_GE(gains, 3);
}

TEST(Synthesized, GroupsThatRunTogetherShareOutTheirLinks) {
  // Each pair's route is the fast trunk. Together they also fill the slow one, so the two shares
  // of 300 MB cross at 2 + 1 GB/s.
  const DimensionSpec spec =
      cabled({4, {"left", "right", "between"}},
             {{0, 4, 9}, {2, 4, 9}, {1, 5, 9}, {3, 5, 9}, {4, 5, 2}, {4, 6, 1}, {6, 5, 1}}, 1us);
  const Workload pairs = workload_of(4, {{0, 1}, {2, 3}}, [](ProgramBuilder& builder, Rank rank) {
    builder.collective("it", all_gather, 600_MB, 1 + (rank / 2));
  });
  EXPECT_NEAR(time_ns(in_phases({spec}, {}), pairs), 300e6, 1e5);
  EXPECT_NEAR(time_ns(in_phases({spec}, {.synthesized = true}), pairs), 200e6, 3e5);
}

TEST(Synthesized, AGroupLeavesToAnotherTheOnlyLinkThatItHas) {
  // Both pairs' routes cross the trunk, and the first also has a way round it. On its own it would
  // halve its share between the two, and the trunk would then carry 1.5 shares of 100 MB.
  const DimensionSpec spec = cabled(
      {4, {"left", "right", "a", "b"}},
      {{0, 4, 9}, {2, 4, 9}, {1, 5, 9}, {3, 5, 9}, {4, 5, 1}, {0, 6, 9}, {6, 7, 1}, {7, 1, 9}},
      1us);
  const Workload pairs = workload_of(4, {{0, 1}, {2, 3}}, [](ProgramBuilder& builder, Rank rank) {
    builder.collective("it", all_gather, 200_MB, 1 + (rank / 2));
  });
  EXPECT_NEAR(time_ns(in_phases({spec}, {.synthesized = true}), pairs), 100e6, 2e5);
}

TEST(Synthesized, GroupsWithinServersLeaveTheNicsToOtherTraffic) {
  // Shares of 100 MB cross each server's switch at 1 GB/s. The way through the leaves is longer.
  const DimensionSpec spec = cabled({4, {"nv0", "nv1", "leaf0", "leaf1"}},
                                    {{0, 4, 1},
                                     {1, 4, 1},
                                     {2, 5, 1},
                                     {3, 5, 1},
                                     {0, 6, 1},
                                     {2, 6, 1},
                                     {1, 7, 1},
                                     {3, 7, 1},
                                     {6, 7, 9}},
                                    1us);
  const Workload pairs = workload_of(4, {{0, 1}, {2, 3}}, [](ProgramBuilder& builder, Rank rank) {
    builder.collective("it", all_gather, 200_MB, 1 + (rank / 2));
  });
  EXPECT_NEAR(time_ns(in_phases({spec}, {.synthesized = true}), pairs), 100e6, 1e4);
}

TEST(Synthesized, RunsWhereTheChoicesAreThoseOfAnotherCluster) {
  // A what-if doubles the links. One share of 1 MB then takes 0.5 ms.
  Settings settings = in_phases({dimension(Shape::ring, 2)}, {.synthesized = true});
  settings.collectives_chosen_for = std::make_shared<const Cluster>(settings.cluster);
  settings.cluster.network.dimensions[0].bandwidth = 2_GBps;
  EXPECT_NEAR(time_ns(settings, all_gather, 2_MB), 0.5e6, 1);
}

}  // namespace
}  // namespace astra::testing
