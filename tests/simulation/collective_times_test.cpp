#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "simulation/collective_timing.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/scratch.hpp"
#include "workloads/chakra/writer.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using enum CollectiveKind;

/// 8 NPUs, each joined to each. For 8,000 bytes a message has m = 1,000 and takes W = 1,100 ns;
/// the endpoint delay is e = 10 ns, and a reduction of m takes R = 30 ns.
Settings clique(Algorithm algorithm) {
  Settings settings = cluster_of({dimension(Shape::fully_connected, 8, 1_GBps, 100ns)}, algorithm);
  settings.cluster.collectives.endpoint_delay = 10ns;
  settings.cluster.collectives.reduction_bandwidth = 100_GBps;
  return settings;
}

/// On every backend without headers, at both grains, with and without shortcuts.
void expect_everywhere(Settings settings, CollectiveKind kind, Bytes size, double expected_ns) {
  for (const auto& [backend_name, backend] : kBackends) {
    if (traits_of(backend).forwards) continue;
    for (const auto& [grain_name, grain] : kGrains) {
      for (const bool shortcuts : {false, true}) {
        settings.backend = backend;
        settings.grain = grain;
        settings.shortcuts = shortcuts;
        EXPECT_NEAR(time_ns(settings, kind, size), expected_ns, 0.1)
            << name_of(kind, kCollectiveKinds) << " on " << backend_name << ", " << grain_name
            << (shortcuts ? ", with shortcuts" : "");
      }
    }
  }
}

TEST(OneWayRing, TakesAStepForEachOtherMember) {
  const Settings ring = clique({Pattern::one_way_ring});
  expect_everywhere(ring, all_gather, 8000_B, 10 + (7 * 1110));
  expect_everywhere(ring, reduce_scatter, 8000_B, 10 + (7 * 1140));
  expect_everywhere(ring, all_reduce, 8000_B, 10 + (14 * 1110) + (7 * 30));
  expect_everywhere(ring, all_to_all, 8000_B, 10 + (28 * 1110));
  expect_everywhere(ring, barrier, 0_B, 10 + (14 * 110));
  expect_everywhere(ring, scatter, 8000_B, 10 + (7 * 1110));
}

TEST(Ring, SendsHalfOfTheDataEachWay) {
  expect_everywhere(clique({Pattern::ring}), all_gather, 8000_B, 10 + (7 * 610));
}

TEST(Direct, ReadsEachIncomingShareOnceToReduceIt) {
  // Seven shares and its own are read, and one is written: 9,000 bytes take 90 ns.
  expect_everywhere(clique({Pattern::direct}), reduce_scatter, 8000_B, 10 + 1110 + 90);
  expect_everywhere(clique({Pattern::direct}), gather, 8000_B, 10 + 1110);
}

TEST(Direct, SendsOneWindowAtATime) {
  expect_everywhere(clique({Pattern::direct, 3}), all_to_all, 8000_B, 10 + (3 * 1110));
  expect_everywhere(clique({Pattern::direct, 3}), gather, 8000_B, 10 + 1110);
}

TEST(Direct, SharesTheUplinkOfASwitch) {
  expect_everywhere(cluster_of({dimension(Shape::switched, 8)}, {Pattern::direct}), all_to_all,
                    8000_B, 7000);
}

TEST(HalvingDoubling, SendsAndReducesAHalfThenAQuarterThenAnEighth) {
  expect_everywhere(clique({Pattern::halving_doubling}), reduce_scatter, 8000_B,
                    10 + 7000 + (3 * 110) + 210);
}

TEST(Tree, ReducesOnTheWayUpOnly) {
  // Three levels each way. Two of them reduce two children (320 ns), and the root one (240 ns).
  expect_everywhere(clique({Pattern::tree}), all_reduce, 8000_B, 10 + (6 * 8110) + 880);
}

TEST(Tree, PipelinesItsChunks) {
  // Each of the two trees takes 32 chunks of 125 bytes through 6 levels, in 37 rounds. A round
  // takes 235 ns, or 360 where both trees use one link.
  Settings settings = clique({Pattern::tree});
  settings.cluster.collectives.reduction_bandwidth = {};
  settings.cluster.collectives.chunks = 64;
  settings.grain = Grain::phases;
  EXPECT_THAT(time_ns(settings, all_reduce, 8000_B),
              ::testing::AllOf(::testing::Ge(10 + (37 * 235)), ::testing::Le(10 + (37 * 360))));
}

TEST(Broadcast, PipelinesItsChunksDownTheRing) {
  Settings settings = clique({Pattern::one_way_ring});
  settings.cluster.collectives.chunks = 8;
  expect_everywhere(settings, broadcast, 8000_B, 10 + ((7 + 7) * 1110));
}

TEST(Chunks, OverlapInDifferentDimensions) {
  // A chunk of 4,000 bytes takes 2,000 ns in the first dimension, then 500 in the second.
  Settings settings = cluster_of({dimension(Shape::ring, 2), dimension(Shape::ring, 2, 2_GBps)});
  settings.cluster.collectives.chunks = 4;
  expect_everywhere(settings, reduce_scatter, 16'000_B, 2500 + (3 * 2000));
}

TEST(Chunks, ThatAreSmallestCanGoFirst) {
  // Each chunk takes 1,000 ns to scatter, 1,000 in the outer dimension, and 1,000 to gather. In
  // order of arrival the inner dimension is never idle. By size, the first two gathers pass the
  // third scatter, whose outer phase then has nothing to hide behind.
  Settings settings = cluster_of({dimension(Shape::ring, 2), dimension(Shape::ring, 2)});
  settings.cluster.collectives.chunks = 3;
  expect_everywhere(settings, all_reduce, 6000_B, 6000);
  settings.cluster.collectives.chunk_order = ChunkOrder::smallest_first;
  expect_everywhere(settings, all_reduce, 6000_B, 7000);
}

TEST(Hierarchy, ScattersBeforeItCrossesTheOuterDimension) {
  Settings settings = cluster_of({dimension(Shape::ring, 4), dimension(Shape::ring, 2)});
  expect_everywhere(settings, all_reduce, 8000_B, 6000 + 2000 + 6000);
  settings.cluster.collectives.hierarchy = Hierarchy::repeat;
  expect_everywhere(settings, all_reduce, 8000_B, 12'000 + 8000);
}

TEST(Hierarchy, ThemisKeepsBothSidesOfATorusBusy) {
  // In order, the first dimension carries 1.5 S. Balanced, each carries half of 1.875 S.
  Settings settings = cluster_of({dimension(Shape::ring, 4), dimension(Shape::ring, 4)});
  settings.cluster.collectives.chunks = 16;
  EXPECT_NEAR(time_ns(settings, all_reduce, 256_MB), 1.5 * 256e6, 1);
  settings.cluster.collectives.hierarchy = Hierarchy::themis;
  EXPECT_NEAR(time_ns(settings, all_reduce, 256_MB), 0.9375 * 256e6, 0.01 * 256e6);
}

TEST(AnNpusLibrary, ReachesAShareOfTheLinksAfterItsLaunchAndSendsTheSamePayload) {
  Settings settings = cluster_of({dimension(Shape::ring, 4)});
  settings.cluster.npu.library = {.efficiency = 0.8, .launch = 500ns};
  expect_everywhere(settings, all_reduce, 8000_B, 500 + (12'000 / 0.8));
  for (const auto& [name, grain] : kGrains) {
    settings.grain = grain;
    EXPECT_EQ(run(settings, lone_collective(all_reduce, 8000_B, 4)).sent_bytes, 4 * 12'000) << name;
  }
}

TEST(AnNpusLibrary, UsesAllAxesOfATorusUnlessAHierarchyIsGiven) {
  Settings settings = cluster_of({dimension(Shape::ring, 4), dimension(Shape::ring, 4)});
  settings.cluster.collectives.chunks = 16;
  settings.cluster.npu.library.all_axes = true;
  EXPECT_NEAR(time_ns(settings, all_reduce, 256_MB), 0.9375 * 256e6, 0.01 * 256e6);
  settings.cluster.collectives.hierarchy = Hierarchy::scatter;
  EXPECT_NEAR(time_ns(settings, all_reduce, 256_MB), 1.5 * 256e6, 1);
}

TEST(Hierarchy, ThemisGivesTheTimesOfItsAuthorsCode) {
  // Recorded from ASTRA-sim with its Themis code switched on, to within its rounding.
  const DimensionSpec four = dimension(Shape::ring, 4, Bandwidth{50LL << 30U}, 500ns);
  const DimensionSpec two = dimension(Shape::ring, 2, Bandwidth{50LL << 30U}, 500ns);
  for (auto [settings, expected] : {std::pair{cluster_of({four, four}), 4'972'640},
                                    {cluster_of({four, four, two}), 3'775'414}}) {
    settings.cluster.collectives.chunks = 16;
    settings.cluster.collectives.hierarchy = Hierarchy::themis;
    settings.cluster.collectives.endpoint_delay = 10ns;
    settings.cluster.collectives.reduction_bandwidth = 1600_GBps;
    EXPECT_NEAR(time_ns(settings, all_reduce, 256_MiB), expected, 0.001 * expected);
  }
}

TEST(FlatRings, PayForEveryDimensionThatAHopCrosses) {
  // The hops from 1 to 2 and from 3 to 0 cross the slow dimension, 1,000 bytes three times.
  Settings settings =
      cluster_of({dimension(Shape::switched, 2, 100_GBps), dimension(Shape::switched, 2)});
  settings.cluster.collectives.kinds[index_of(all_gather)].flat = true;
  expect_everywhere(settings, all_gather, 4000_B, 3000);
}

TEST(ALateMember, SendsWhatItOwesInOrderAndOneAtATime) {
  // Rank 0 starts at 10,000 ns with all three blocks there. Its own block leaves first and at full
  // rate, so that three hops take it round by 13,000 ns.
  Settings settings = cluster_of({dimension(Shape::ring, 4)});
  const Workload workload = workload_of(4, {}, [](ProgramBuilder& rank, Rank index) {
    rank.collective("it", all_gather, 4000_B, 0, {index == 0 ? rank.compute("late", 10us) : kNone});
  });
  for (const auto& [name, backend] : kBackends) {
    if (traits_of(backend).forwards) continue;
    settings.backend = backend;
    EXPECT_EQ(time_ns(settings, workload), 13'000) << name;
  }
}

TEST(CustomCollectives, ScaleFromTheSizeThatTheyWereWrittenFor) {
  // Each of two ranks sends 100 bytes, so this is an all-reduce of 100 bytes.
  const Scratch scratch;
  write_chakra(workload_of(2, {},
                           [](ProgramBuilder& rank, Rank index) {
                             rank.send("out", {1 - index}, 100_B);
                             rank.compute("add", 2us, {rank.receive("in", {1 - index}, 100_B)});
                           }),
               scratch.path("swap"));
  Settings settings = cluster_of({dimension(Shape::ring, 2)});
  settings.cluster.collectives.kinds[index_of(all_reduce)].custom = scratch.path("swap");
  expect_everywhere(settings, all_reduce, 5000_B, 5000 + 2000);
}

/// The payload that four ranks send in a custom collective, whose traces `build` writes.
double custom_bytes(CollectiveKind kind, Bytes size, const auto& build) {
  const Scratch scratch;
  write_chakra(workload_of(4, {}, build), scratch.path("custom"));
  Settings settings = cluster_of({dimension(Shape::switched, 4)});
  settings.cluster.collectives.kinds[index_of(kind)].custom = scratch.path("custom");
  return run(settings, lone_collective(kind, size, 4)).sent_bytes;
}

TEST(CustomCollectives, KeepTheBytesOfAnAllToAllThatForwards) {
  // Round a ring, each rank passes on 3, 2 and then 1 of its four shares.
  const auto ring = [](ProgramBuilder& rank, Rank index) {
    std::uint32_t last = kNone;
    for (std::int64_t shares = 3; shares > 0; --shares) {
      rank.send("out", {(index + 1) % 4}, 100_B * shares, {last});
      last = rank.receive("in", {(index + 3) % 4}, 100_B * shares, {last});
    }
  };
  EXPECT_EQ(custom_bytes(all_to_all, 400_B, ring), 4 * 600);
  EXPECT_EQ(custom_bytes(all_to_all, 4000_B, ring), 4 * 6000);
}

TEST(CustomCollectives, KeepTheBytesOfRecursiveDoublingAndOfARing) {
  const auto doubling = [](ProgramBuilder& rank, Rank index) {
    std::uint32_t last = kNone;
    for (const Rank bit : {1U, 2U}) {
      rank.send("out", {index ^ bit}, 100_B, {last});
      last = rank.receive("in", {index ^ bit}, 100_B, {last});
    }
  };
  EXPECT_EQ(custom_bytes(all_reduce, 1000_B, doubling), 4 * 2 * 1000);
  const auto ring = [](ProgramBuilder& rank, Rank index) {
    std::uint32_t last = kNone;
    for (std::int64_t step = 0; step < 6; ++step) {
      rank.send("out", {(index + 1) % 4, step}, 100_B, {last});
      last = rank.receive("in", {(index + 3) % 4, step}, 100_B, {last});
    }
  };
  EXPECT_EQ(custom_bytes(all_reduce, 1000_B, ring), 4 * 6 * 250);
}

TEST(CollectiveTiming, GivesBusBandwidthAsNcclTestsDoes) {
  const Settings settings = cluster_of({dimension(Shape::switched, 8, 50_GBps)});
  const std::array sizes{8_MB};
  const std::array npus{NpuId{1}, NpuId{4}, NpuId{6}, NpuId{7}};
  const CollectiveTiming row = time_collective(settings, all_reduce, sizes, npus).rows[0];
  EXPECT_EQ(row.time, 240us);  // 1.5 times 8 MB at 50 GB/s.
  EXPECT_EQ(row.bound, 240us);
  EXPECT_NEAR(row.bus_bandwidth, 50e9, 1);
  EXPECT_EQ(row.axes[0].bytes, 4 * 2 * 12e6);  // Up to the switch and down again.
}

}  // namespace
}  // namespace astra::testing
