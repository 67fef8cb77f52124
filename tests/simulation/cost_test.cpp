#include <algorithm>
#include <numeric>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "simulation/collective_timing.hpp"
#include "simulation/cost/comm_costs.hpp"
#include "simulation/lowering/cohorts.hpp"
#include "tests/simulation/setups.hpp"

namespace astra::testing {

using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using ::testing::ElementsAre;
using enum CollectiveKind;

Settings left_to_auto(std::vector<DimensionSpec> dimensions) {
  Settings settings = cluster_of(std::move(dimensions), {});
  settings.grain = Grain::phases;
  return settings;
}

Settings with_algorithm(Settings settings, std::vector<Algorithm> algorithms) {
  settings.cluster.collectives.kinds.fill({.algorithms = std::move(algorithms)});
  return settings;
}

std::string picked(const Settings& settings, CollectiveKind kind, Bytes size) {
  return run(settings, lone_collective(kind, size, npus_of(settings))).collectives[0].algorithm;
}

/// Leaves of 8 NPUs whose uplinks have a quarter of their bandwidth.
DimensionSpec thin_tree(std::uint32_t npus) {
  DimensionSpec tree = dimension(Shape::fat_tree, npus, 1_GBps, 1us);
  tree.radix = 16;
  tree.tiers = 2;
  tree.oversubscription = 4;
  return tree;
}

/// Each rank calls the group of those that are equal to it modulo `groups`.
Workload side_by_side(CollectiveKind kind, Bytes size, std::uint32_t ranks, std::uint32_t groups) {
  std::vector<std::vector<Rank>> members(groups);
  for (Rank rank = 0; rank < ranks; ++rank) members[rank % groups].push_back(rank);
  return workload_of(ranks, members, [&](ProgramBuilder& builder, Rank rank) {
    builder.collective("it", kind, size, 1 + (rank % groups));
  });
}

/// A lone collective on a random cluster, among all its NPUs or a random choice of them.
struct RandomCollective {
  explicit RandomCollective(std::uint64_t seed) : random{seed} {
    constexpr std::array kShapes{Shape::switched, Shape::ring, Shape::fully_connected};
    std::vector<DimensionSpec> dimensions;
    for (std::uint32_t count = 1 + random.below(2); count > 0; --count) {
      dimensions.push_back(dimension(kShapes[random.below(3)], 2 + random.below(4),
                                     Bandwidth{1'000'000'000LL << random.below(6)},
                                     100ns * random.below(20)));
    }
    if (random.below(4) == 0) {
      dimensions.resize(1);
      dimensions.push_back(thin_tree(3 + random.below(6)));
    }
    settings = left_to_auto(std::move(dimensions));
    CollectivePolicy& policy = settings.cluster.collectives;
    policy.endpoint_delay = 200ns * random.below(3);
    if (random.below(4) == 0) policy.reduction_bandwidth = 20_GBps;
    if (random.below(5) == 0) policy.hierarchy = Hierarchy::themis;
    kind = kCollectiveKinds[random.below(8)].value;
    size = Bytes{(std::int64_t{1000} + random.below(1000)) << random.below(18)};
    for (std::uint32_t npu = 0; npu < npus_of(settings); ++npu) npus.push_back(NpuId{npu});
    if (random.below(3) == 0) {
      random.shuffle(npus);
      npus.resize(2 + random.below(size32(npus) - 1));
    }
  }

  [[nodiscard]] CollectiveTiming under(const Settings& changed) const {
    return time_collective(changed, kind, {&size, 1}, npus).rows[0];
  }
  [[nodiscard]] double seconds(const Settings& changed) const {
    return to_seconds(under(changed).time);
  }

  Random random;
  Settings settings;
  CollectiveKind kind{};
  Bytes size;
  std::vector<NpuId> npus;
};

constexpr std::uint64_t kCostSeeds = 60;

TEST(Auto, PicksOneStepForSmallSizesAndBothDirectionsOfARingForLargeOnes) {
  EXPECT_EQ(picked(left_to_auto({dimension(Shape::switched, 64, 50_GBps, 1us)}), all_reduce, 1_KiB),
            "direct");
  EXPECT_EQ(picked(left_to_auto({dimension(Shape::ring, 64, 50_GBps, 1us)}), all_reduce, 1_GiB),
            "ring");
}

TEST(Auto, GoesHierarchicalAndCutsALargeCollectiveIntoChunks) {
  // Either dimension needs 15 ms for 80 MB, which is 30 ms one after the other.
  const Settings settings =
      left_to_auto({dimension(Shape::switched, 4, 8_GBps), dimension(Shape::switched, 4, 2_GBps)});
  EXPECT_EQ(picked(settings, all_reduce, 80_MB), "one-way-ring on dim0, one-way-ring on dim1");
  EXPECT_LT(time_ns(settings, all_reduce, 80_MB), 1.03 * 15e6);
}

TEST(Auto, UsesEveryNicForARootOrAGroupThatFillsNoGrid) {
  const Settings settings =
      left_to_auto({dimension(Shape::switched, 4, 100_GBps), dimension(Shape::switched, 3)});
  // Four NICs bring 4 MB into a node in 1 ms.
  EXPECT_LE(time_ns(settings, broadcast, 4_MB), 1.03e6);
  // The node with two of ten ranks takes in 2 * 9 / 10 of the buffer, on two NICs.
  EXPECT_NEAR(time_ns(settings, lone_collective(all_reduce, 4_MB, 10)), 3.6e6, 4e4);
}

TEST(Auto, SeesTheOtherGroupsOnAnUplink) {
  // Two groups have four NPUs each on a leaf, whose uplinks carry 2 GB/s. A ring leaves the leaf
  // once, so both fit, and each NPU sends 2 x 15/16 of 1.6 MB, in 30 hops of 4 us. Alone, a group
  // would gain from halving and doubling, which takes 8 hops and just fills the uplinks.
  const Settings settings = left_to_auto({thin_tree(32)});
  const Workload both = side_by_side(all_reduce, 1600_KiB, 32, 2);
  EXPECT_LE(time_ns(settings, both), (2 * 15 * 102'400) + (30 * 4000) + 1);
  EXPECT_GT(time_ns(with_algorithm(settings, {{Pattern::halving_doubling}}), both),
            1.1 * time_ns(settings, both));
}

TEST(Auto, IsWithinThreePercentOfAnyAlgorithmThatCanBeNamed) {
  constexpr std::array kNamed{Pattern::ring, Pattern::one_way_ring, Pattern::direct,
                              Pattern::halving_doubling, Pattern::tree};
  for (std::uint64_t seed = 0; seed < kCostSeeds; ++seed) {
    RandomCollective call{seed};
    const CollectiveTiming chosen = call.under(call.settings);
    EXPECT_LE(chosen.bound, chosen.time) << "seed " << seed;
    for (const Pattern pattern : kNamed) {
      // That algorithm everywhere, and then beside another in a given number of chunks.
      Settings mixed = with_algorithm(call.settings, {{kNamed[call.random.below(5)]}, {pattern}});
      mixed.cluster.collectives.chunks = 1U << call.random.below(7);
      for (const Settings& named : {with_algorithm(call.settings, {{pattern}}), mixed}) {
        const CollectiveTiming rival = call.under(named);
        EXPECT_LE(to_seconds(chosen.time), 1.03 * to_seconds(rival.time))
            << fmt::format("seed {}: {} in {} against {} in {}", seed, chosen.use.algorithm,
                           chosen.use.chunks, rival.use.algorithm, rival.use.chunks);
        EXPECT_LE(rival.bound, rival.time) << "seed " << seed;
      }
    }
  }
}

TEST(Auto, IsWithinThreePercentForGroupsSideBySide) {
  for (std::uint64_t seed = 0; seed < kCostSeeds / 4; ++seed) {
    Random random{seed};
    const std::uint32_t groups = 2U << random.below(2);
    const std::uint32_t npus = 8 * (2 + random.below(5));
    Settings settings = left_to_auto({thin_tree(npus)});
    if (random.below(2) == 0) settings.jobs[0].placement = "random";
    const Workload workload = side_by_side(kCollectiveKinds[random.below(4)].value,
                                           1_KiB * (1U << random.below(14)), npus, groups);
    const double chosen = time_ns(settings, workload);
    for (const Pattern pattern : {Pattern::ring, Pattern::one_way_ring, Pattern::direct,
                                  Pattern::halving_doubling, Pattern::tree}) {
      EXPECT_LE(chosen, 1.03 * time_ns(with_algorithm(settings, {{pattern}}), workload))
          << "seed " << seed << ", " << name_of(pattern, kPatterns);
    }
  }
}

/// What rounding, and the 0.1% by which an algorithm must win, can give.
constexpr double kNoFaster = 0.998;

TEST(ALoneCollective, IsNeverSpedByAFault) {
  for (std::uint64_t seed = 0; seed < kCostSeeds; ++seed) {
    RandomCollective call{seed};
    if (seed % 3 == 0) call.settings = with_policy(call.settings, {.by_nccl = true});
    const auto topology = build_topology(call.settings.cluster.network, 1);
    Route route;
    topology->path(call.npus.front(), call.npus.back(), 0, route);
    const auto [src, dst] =
        topology->link_ends(route.hops[call.random.below(size32(route.hops))].link);
    Settings faulty = call.settings;
    faulty.cluster.network.faults = {{src, dst, std::array{0.99, 0.9, 0.5, 0.1}[seed % 4]}};
    EXPECT_GE(call.seconds(faulty), kNoFaster * call.seconds(call.settings)) << "seed " << seed;
  }
}

TEST(ALoneCollective, IsNeverSpedByAStragglerOrANeighbour) {
  for (std::uint64_t seed = 0; seed < kCostSeeds; ++seed) {
    RandomCollective call{seed};
    Settings settings = call.settings;
    if (seed % 3 == 0) settings = with_policy(settings, {.by_nccl = true});
    const std::uint32_t npus = npus_of(settings);
    if (npus < 4) continue;
    const std::uint32_t ranks = 2 + call.random.below(npus - 3);
    const Workload own = workload_of(ranks, {}, [&](ProgramBuilder& rank, Rank) {
      rank.collective("it", call.kind, call.size, 0, {rank.compute("work", 1us)});
    });
    settings.jobs.assign(2, {.placement = "random"});
    const std::vector both{own, lone_collective(all_to_all, call.size, npus - ranks)};
    const JobResult beside = simulate(settings, both).jobs[0];
    EXPECT_GE(to_seconds(beside.time()), kNoFaster * to_seconds(*beside.time_alone))
        << "seed " << seed;

    settings.jobs.assign(1, {});
    const double even = time_ns(settings, own);
    settings.slow_npus = {{NpuId{call.random.below(ranks)}, 0.5}};
    EXPECT_GE(time_ns(settings, own), even) << "seed " << seed;
  }
}

TEST(OneMoreServer, ChangesNoTimeByAJumpOfTheModel) {
  // The counts lie at the limits that a model might have. Below, bytes and hops both grow by less
  // than 4%, and so may the time; a tree may gain a level.
  for (const bool by_nccl : {false, true}) {
    for (const std::uint32_t servers : {32U, 64U, 256U}) {
      Random random{servers};
      for (const CollectiveKind kind : {all_reduce, all_gather, all_to_all}) {
        const Bytes size = 1_KiB * (1U << random.below(20));
        const auto time_on = [&](std::uint32_t count) {
          const Settings settings = left_to_auto({dimension(Shape::switched, 4, 100_GBps, 200ns),
                                                  dimension(Shape::switched, count, 10_GBps, 1us)});
          return time_ns(with_policy(settings, {.by_nccl = by_nccl}), kind, size);
        };
        const double growth = time_on(servers + 1) / time_on(servers);
        const bool tree = by_nccl && kind == all_reduce;
        EXPECT_THAT(growth, ::testing::AllOf(::testing::Ge(0.98), ::testing::Le(tree ? 1.2 : 1.04)))
            << name_of(kind, kCollectiveKinds) << " of " << size.count << " by "
            << (by_nccl ? "nccl" : "auto") << " on " << servers;
      }
    }
  }
}

TEST(CommCosts, AreTheTimesOfASimulation) {
  for (std::uint64_t seed = 0; seed < kCostSeeds; ++seed) {
    RandomCollective call{seed};
    if (seed % 2 == 0) call.settings = with_policy(call.settings, {.by_nccl = true});
    const auto topology = build_topology(call.settings.cluster.network, 1);
    CommCosts costs{call.settings, *topology};
    const std::uint32_t group = costs.group(call.npus, false);
    const CollectiveRequest request{call.kind, call.size};
    const double simulated = call.seconds(call.settings);
    EXPECT_NEAR(costs.collective(group, request), simulated, 1e-6 * simulated) << "seed " << seed;
    const std::array calls{RepeatedCall{group, request, 1}};
    EXPECT_LE(costs.busiest_link(calls), simulated * (1 + 1e-9)) << "seed " << seed;
  }
}

TEST(CommCosts, SumTheLoadsOfGroupsAndSendsOnAnUplink) {
  const Settings settings = with_algorithm(left_to_auto({thin_tree(16)}), {{Pattern::direct}});
  const auto topology = build_topology(settings.cluster.network, 1);
  CommCosts costs{settings, *topology};
  std::vector<std::vector<NpuId>> pairs;
  std::vector<RepeatedSend> sends;
  for (std::uint32_t npu = 0; npu < 8; ++npu) {
    pairs.push_back({NpuId{npu}, NpuId{npu + 8}});
    sends.push_back({NpuId{npu}, NpuId{npu + 8}, 1000_B, 3});
  }
  std::vector<RepeatedCall> calls;
  for (const std::uint32_t group : costs.siblings(pairs, false)) {
    calls.push_back({group, {all_to_all, 2000_B}, 1});
  }
  // 1,000 bytes take 1 us and four links 4 us more. Eight times as many leave a leaf at 2 GB/s.
  EXPECT_DOUBLE_EQ(costs.send(NpuId{0}, NpuId{8}, 1000_B, 16), 5e-6);
  EXPECT_DOUBLE_EQ(costs.collective(calls[0].group, calls[0].request), 5e-6);
  EXPECT_NEAR(costs.busiest_link(calls), 4e-6, 1e-15);
  EXPECT_NEAR(costs.busiest_link(sends, 16), 12e-6, 1e-15);
}

TEST(Cohorts, AreTheGroupsOfOneKindOfParallelism) {
  // Group 0 is all ranks. Then come two rows, two columns, and the first row again.
  const Workload workload =
      workload_of(4, {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {0, 1}}, [](ProgramBuilder&, Rank) {});
  EXPECT_THAT(find_cohorts(workload),
              ElementsAre(ElementsAre(1, 2), ElementsAre(5), ElementsAre(3, 4), ElementsAre(0)));
}

TEST(AWhatIf, NeverLosesTimeToANewChoiceOfAlgorithm) {
  // NCCL's table ranks by other times than the model gives, so with more bandwidth it can move to a
  // protocol that is slower.
  for (std::uint64_t seed = 0; seed < kCostSeeds / 2; ++seed) {
    Random random{seed};
    const Settings settings =
        with_policy(left_to_auto({dimension(Shape::switched, 4, 100_GBps, 200ns),
                                  dimension(Shape::switched, 2 + random.below(3), 10_GBps, 1us)}),
                    {.by_nccl = seed % 3 != 0});
    const Workload workload = lone_collective(kCollectiveKinds[random.below(3)].value,
                                              64_KiB * (1 + random.below(200)), npus_of(settings));
    const Result result = run(settings, workload, {.what_ifs = true});
    for (const auto& [change, time] : result.explanation.what_ifs) {
      EXPECT_LE(time, result.jobs[0].time()) << "seed " << seed << ", " << change;
    }
  }
}

}  // namespace
}  // namespace astra::testing
