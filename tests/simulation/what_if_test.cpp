#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "simulation/lowering/placement.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum CollectiveKind;

/// Two tiers of switches.
Settings fat_tree_of(std::uint32_t npus, double oversubscription, std::uint32_t radix) {
  DimensionSpec spec = dimension(Shape::fat_tree, npus);
  spec.radix = radix;
  spec.oversubscription = oversubscription;
  return cluster_of({spec}, {Pattern::direct});
}

std::vector<std::uint32_t> placed(const Settings& settings, const std::string& placement,
                                  std::uint32_t ranks) {
  const auto topology = build_topology(settings.cluster.network, 1);
  std::vector<std::uint32_t> npus;
  for (const NpuId npu : Placer{*topology, 1}.place({.placement = placement}, ranks)) {
    npus.push_back(index_of(npu));
  }
  return npus;
}

TEST(Oversubscription, OfTwoToOneHalvesAnAllToAllThatTheFabricBounds) {
  // Each group has one NPU on each of 4 leaves of 4 NPUs, so all 3,000 bytes of each go up.
  const Workload workload =
      workload_of(16, {{0, 4, 8, 12}, {1, 5, 9, 13}, {2, 6, 10, 14}, {3, 7, 11, 15}},
                  [](ProgramBuilder& rank, Rank index) {
                    rank.collective("it", all_to_all, 4000_B, 1 + (index % 4));
                  });
  for (const Grain grain : {Grain::messages, Grain::phases}) {
    Settings full = fat_tree_of(16, 1, 8);
    Settings halved = fat_tree_of(16, 2, 6);
    full.grain = halved.grain = grain;
    EXPECT_NEAR(time_ns(full, workload), 3000, 0.01);
    EXPECT_NEAR(time_ns(halved, workload), 6000, 0.01);
  }
}

TEST(Ecmp, ShowsItsCollisions) {
  Settings settings = fat_tree_of(32, 1, 8);
  const Workload shift = workload_of(32, {}, [](ProgramBuilder& rank, Rank index) {
    rank.send("out", {(index + 4) % 32}, 1000_B);
    rank.receive("in", {(index + 28) % 32}, 1000_B);
  });
  EXPECT_NEAR(time_ns(settings, shift), 1000, 0.01);
  EXPECT_EQ(run(settings, shift).axes[0].collisions, 0);

  // That 4 flows find 4 different uplinks on all 8 leaves has a chance of (24 / 256)^8.
  settings.cluster.network.routing = Routing::ecmp;
  EXPECT_GE(time_ns(settings, shift), 2000);
  EXPECT_GT(run(settings, shift).axes[0].collisions, 0);
}

TEST(Jobs, SlowEachOtherOnlyOnSharedLinks) {
  // Two nodes of 4 share an uplink each. A job's two ranks exchange 1,000 bytes.
  DimensionSpec uplink = dimension(Shape::switched, 2);
  uplink.bandwidth_of = BandwidthOf::group;
  Settings settings = cluster_of({dimension(Shape::switched, 4, 10_GBps), uplink});
  const std::vector workloads(2, lone_collective(all_gather, 2000_B, 2));

  settings.jobs.assign(2, {.placement = "spread"});
  for (const JobResult& job : simulate(settings, workloads).jobs) {
    EXPECT_EQ(job.time(), 2000ns);
    EXPECT_EQ(job.time_alone, 1000ns);
  }
  settings.jobs.assign(2, {.placement = "packed"});
  for (const JobResult& job : simulate(settings, workloads).jobs) {
    EXPECT_EQ(job.time(), 100ns);
    EXPECT_EQ(job.time_alone, 100ns);
  }
}

TEST(OneSlowLink, SetsThePaceOfARing) {
  // All 14 messages of 1,000 bytes from NPU 2 to NPU 3 go at a quarter of the rate.
  Settings settings = cluster_of({dimension(Shape::ring, 8)});
  settings.cluster.network.faults = {{"2", "3", 0.25}};
  for (const auto& [name, backend] : kBackends) {
    if (traits_of(backend).forwards) continue;
    for (const Grain grain : {Grain::messages, Grain::phases}) {
      settings.backend = backend;
      settings.grain = grain;
      EXPECT_NEAR(time_ns(settings, all_reduce, 8000_B), 14 * 4000, 0.1) << name;
    }
  }
  EXPECT_EQ(run(settings, lone_collective(all_reduce, 8000_B, 8)).axes[0].busiest_link, "2 -> 3");
}

TEST(OneSlowLink, CostsTheSameInEitherOfTwoEqualNodes) {
  // `auto` must choose for each node's group by that node's own links.
  Settings settings =
      cluster_of({dimension(Shape::hypercube, 8, 50_GBps, 1us), dimension(Shape::switched, 2)}, {});
  const Workload workload =
      workload_of(16, {{0, 1, 2, 3, 4, 5, 6, 7}, {8, 9, 10, 11, 12, 13, 14, 15}},
                  [](ProgramBuilder& rank, Rank index) {
                    rank.collective("it", all_reduce, 1_MB, 1 + (index / 8));
                  });
  const double healthy = time_ns(settings, workload);
  settings.cluster.network.faults = {{"0", "1", 0.1}};
  const Result first = run(settings, workload);
  settings.cluster.network.faults = {{"8", "9", 0.1}};
  EXPECT_EQ(run(settings, workload).jobs[0].time(), first.jobs[0].time());
  EXPECT_LE(to_nanoseconds(first.jobs[0].ranks[8].finish), healthy);
}

TEST(OneSlowLink, StaysDownIfItHasFailed) {
  // Each message from 2 to 3 goes the long way round, on links that the ring leaves idle.
  Settings settings = cluster_of({dimension(Shape::ring, 8, 1_GBps, 1us)});
  settings.cluster.network.faults = {{"2", "3", 0}};
  const double failed = time_ns(settings, all_reduce, 8000_B);
  settings.cluster.network.faults.push_back({"2", "3", 0.9});
  EXPECT_EQ(time_ns(settings, all_reduce, 8000_B), failed);
}

TEST(OneSlowNpu, HoldsUpAllWhoWaitForIt) {
  Settings settings = cluster_of({dimension(Shape::switched, 16)});
  settings.grain = Grain::phases;
  settings.slow_npus = {{NpuId{5}, 0.5}};
  const Result result = run(settings, workload_of(16, {}, [](ProgramBuilder& rank, Rank) {
                              rank.collective("sync", barrier, 0_B, 0, {rank.compute("work", 1us)});
                            }));
  EXPECT_EQ(result.jobs[0].ranks[0].idle, 1us);
  EXPECT_EQ(result.jobs[0].ranks[5].compute, 2us);
  EXPECT_EQ(result.simulated_ranks, 2);
}

TEST(SpeedSpread, IsUniformAroundNominalAndFollowsTheSeed) {
  Settings settings;
  settings.speed_spread = 0.1;
  const std::vector<double> speeds = npu_speeds(settings, 1000);
  EXPECT_NEAR(std::ranges::min(speeds), 0.901, 0.001);
  EXPECT_NEAR(std::ranges::max(speeds), 1.099, 0.001);
  settings.seed = 2;
  EXPECT_NE(npu_speeds(settings, 1000), speeds);
}

TEST(Placement, ByNameOrByFile) {
  const Settings settings =
      cluster_of({dimension(Shape::switched, 2), dimension(Shape::switched, 3)});
  EXPECT_THAT(placed(settings, "packed", 3), ElementsAre(0, 1, 2));
  EXPECT_THAT(placed(settings, "spread", 4), ElementsAre(0, 2, 4, 1));
  EXPECT_THAT(placed(settings, "random", 6), ::testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5));

  const Scratch scratch;
  EXPECT_THAT(placed(settings, scratch.write("good", "NPU;Rank\r\n0;1\r\n\r\n5;0\r\n3;2"), 3),
              ElementsAre(5, 0, 3));
  EXPECT_THAT(refusal([&] {
                return placed(settings, scratch.write("twice", "rank,npu\n0,1\n1,1\n2,2\n"), 3);
              }),
              HasSubstr("twice:3"));
  EXPECT_THAT(
      refusal([&] { return placed(settings, scratch.write("short", "rank,npu\n0,1\n"), 3); }),
      HasSubstr("the job has 3"));
  EXPECT_THAT(refusal([&] { return placed(settings, "packed", 7); }), HasSubstr("7 ranks"));
}

}  // namespace
}  // namespace astra::testing
