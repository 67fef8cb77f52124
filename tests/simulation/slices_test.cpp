// Jobs that repeat along the network, of which one slice is lowered.

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/lowering/shifted_groups.hpp"
#include "simulation/run.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"

namespace astra::testing {
namespace {

using backends::Backend;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

/// Ranks are numbered by tensor position, then replica, then stage.
struct GridJob {
  std::uint32_t tensor = 1;
  std::uint32_t replicas = 1;
  std::uint32_t stages = 1;
  std::uint32_t layers = 2;
  CollectiveKind gradients = CollectiveKind::all_reduce;

  [[nodiscard]] std::uint32_t ranks() const { return tensor * replicas * stages; }

  [[nodiscard]] Workload workload() const {
    const std::uint32_t stage_ranks = tensor * replicas;
    const std::uint32_t tensor_groups = replicas * stages;
    const auto data_group = [&](Rank rank) {
      return tensor_groups + (rank / stage_ranks * tensor) + (rank % tensor);
    };
    std::vector<std::vector<Rank>> groups(tensor_groups + (tensor * stages));
    for (Rank rank = 0; rank < ranks(); ++rank) {
      groups[rank / tensor].push_back(rank);
      groups[data_group(rank)].push_back(rank);
    }
    return workload_of(ranks(), groups, [&](ProgramBuilder& ops, Rank rank) {
      std::uint32_t last = kNone;
      if (rank >= stage_ranks) last = ops.receive("in", {rank - stage_ranks}, 300_KiB);
      const std::uint32_t first = ops.compute("layer", 20us, {last});
      last = ops.close_loop(first, layers,
                            {ops.collective("tensor", CollectiveKind::all_reduce, 64_KiB,
                                            1 + (rank / tensor), {first})});
      if (rank + stage_ranks < ranks()) ops.send("out", {rank + stage_ranks}, 300_KiB, {last});
      ops.collective("data", gradients, 960_KiB, 1 + data_group(rank), {last});
    });
  }
};

Settings phases_on(std::vector<DimensionSpec> dimensions, Pattern pattern = Pattern::one_way_ring) {
  Settings settings = cluster_of(std::move(dimensions), {pattern});
  settings.grain = Grain::phases;
  settings.cluster.streams = 0;
  return settings;
}

DimensionSpec tree_of(Shape shape, std::uint32_t size, std::uint32_t radix) {
  DimensionSpec tree = dimension(shape, size, 1_GBps, 1us);
  tree.radix = radix;
  return tree;
}

/// A workload on the NPUs that the settings place it on.
struct PlacedGrid {
  PlacedGrid(const Settings& given, Workload made)
      : settings{given},
        topology{build_topology(given.cluster.network, given.seed)},
        workload{std::move(made)},
        job{.job = settings.jobs.data(),
            .workload = &workload,
            .npus = Placer{*topology, given.seed}.place(settings.jobs[0], workload)} {}

  [[nodiscard]] Lowered lowered(Slicing slicing) const {
    Warnings warnings;
    return lower(settings, *topology, {&job, 1}, warnings,
                 shifts_for(slicing, settings, *topology, {&job, 1}));
  }

  Settings settings;
  std::shared_ptr<const Topology> topology;
  Workload workload;
  PlacedJob job;
};

void expect_close(Time found, Time expected, double share = 1e-6) {
  EXPECT_NEAR(to_seconds(found), to_seconds(expected), 2e-12 + (share * to_seconds(expected)));
}

void expect_same_traffic(const Result& found, const Result& expected) {
  EXPECT_NEAR(found.sent_bytes, expected.sent_bytes, 1);
  for (std::size_t axis = 0; axis < expected.axes.size(); ++axis) {
    EXPECT_NEAR(found.axes[axis].bytes, expected.axes[axis].bytes, 1);
    EXPECT_EQ(found.axes[axis].busiest_link, expected.axes[axis].busiest_link);
    expect_close(found.axes[axis].busiest_link_time, expected.axes[axis].busiest_link_time);
    EXPECT_EQ(found.axes[axis].collisions, expected.axes[axis].collisions);
  }
  EXPECT_TRUE(std::ranges::equal(found.collectives, expected.collectives, [](auto& one, auto& two) {
    return std::tie(one.kind, one.members, one.algorithm, one.chunks, one.count, one.bytes) ==
           std::tie(two.kind, two.members, two.algorithm, two.chunks, two.count, two.bytes);
  }));
}

void expect_same_figures(const Result& found, const Result& expected) {
  expect_same_traffic(found, expected);
  EXPECT_EQ(found.npus, expected.npus);
  EXPECT_EQ(found.warnings.list(), expected.warnings.list());
  ASSERT_EQ(found.jobs[0].ranks.size(), expected.jobs[0].ranks.size());
  for (std::size_t rank = 0; rank < expected.jobs[0].ranks.size(); ++rank) {
    expect_close(found.jobs[0].ranks[rank].finish, expected.jobs[0].ranks[rank].finish);
    expect_close(found.jobs[0].ranks[rank].compute, expected.jobs[0].ranks[rank].compute);
  }
  expect_close(found.explanation.lower_bound, expected.explanation.lower_bound);
  EXPECT_EQ(found.explanation.bottleneck.cause, expected.explanation.bottleneck.cause);
}

Settings random_cluster(Random& random, std::uint32_t npus) {
  const auto any = [&](auto... items) {
    return std::array{items...}[random.below(sizeof...(items))];
  };
  const std::uint32_t server = any(2U, 4U);
  const std::uint32_t servers = ((npus + server - 1) / server) + any(0U, 0U, 0U, 2U);
  DimensionSpec outer = dimension(any(Shape::switched, Shape::ring, Shape::torus, Shape::dragonfly),
                                  servers, 1_GBps, 1us);
  if (any(true, true, false)) {
    outer = tree_of(any(Shape::fat_tree, Shape::rail_optimized, Shape::rail_only), servers,
                    any(4U, 6U, 8U));
    outer.oversubscription = any(1.0, 2.0);
    outer.pxn = any(true, false);
    if (outer.shape == Shape::fat_tree && any(true, false)) outer.bandwidth_of = BandwidthOf::group;
  }
  Settings settings = phases_on(
      {dimension(any(Shape::switched, Shape::switched, Shape::fully_connected, Shape::ring), server,
                 8_GBps, 100ns),
       outer},
      any(Pattern::one_way_ring, Pattern::ring, Pattern::direct, Pattern::halving_doubling,
          Pattern::tree, Pattern::automatic, Pattern::automatic, Pattern::automatic));
  if (settings.cluster.collectives.kinds[0].is_automatic() && any(true, true, false)) {
    settings = with_policy(settings, {.by_nccl = true});
  }
  settings.backend = any(Backend::flow, Backend::flow, Backend::flow, Backend::analytical);
  settings.jobs[0].placement = any("packed", "packed", "packed", "spread");
  if (random.below(8) == 0) settings.cluster.network.routing = Routing::ecmp;
  return settings;
}

TEST(ASlice, GivesEveryFigureOfTheFullRun) {
  constexpr int kSeeds = 40;
  int sliced = 0;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 5};
    const auto any = [&](auto... items) {
      return std::array{items...}[random.below(sizeof...(items))];
    };
    const GridJob job{.tensor = any(1U, 2U, 2U, 4U),
                      .replicas = any(2U, 3U, 4U, 4U),
                      .stages = any(1U, 2U, 3U),
                      .gradients = any(CollectiveKind::all_reduce, CollectiveKind::all_gather,
                                       CollectiveKind::all_to_all, CollectiveKind::broadcast)};
    const PlacedGrid placed{random_cluster(random, job.ranks()), job.workload()};
    sliced += placed.lowered(Slicing::alike).slice ? 1 : 0;
    Settings settings = placed.settings;
    const Result found = run(settings, placed.workload);
    settings.shortcuts = false;

    expect_same_figures(found, run(settings, placed.workload));
  }
  EXPECT_GE(sliced, kSeeds / 2);
}

TEST(ASlice, HasOneRankOfEachStageWhereAllElseRepeats) {
  // Servers of 4, and two servers on a leaf of each rail. A stage has two leaves.
  const PlacedGrid placed{
      phases_on({dimension(Shape::switched, 4), tree_of(Shape::rail_optimized, 8, 4)}),
      GridJob{.tensor = 4, .replicas = 4, .stages = 2}.workload()};

  const std::vector<Shift> shifts = find_shifts(*placed.topology, placed.workload, placed.job.npus);
  const Lowered lowered = placed.lowered(Slicing::alike);

  EXPECT_THAT(shifts, ElementsAre(FieldsAre(Digit{1, 4}, 1), FieldsAre(Digit{4, 2}, 4),
                                  FieldsAre(Digit{8, 2}, 8)));
  ASSERT_TRUE(lowered.slice);
  EXPECT_THAT(lowered.slice->ranks, ElementsAre(0, 16));
  EXPECT_EQ(lowered.graph.connections.size(), 1);
  // Each stage has four tensor groups and four data groups.
  EXPECT_THAT(lowered.slice->communicator_copies, ElementsAre(4, 4, 4, 4));
  // A tensor group's ring loads the links up and down of its four members alike.
  EXPECT_EQ(lowered.graph.fabric.loads(lowered.graph.routes.front()).size(), 2);
}

TEST(ASlice, FeelsTheContentionOfTheOthers) {
  // Four ranks send 1,000 bytes each through one uplink of 1 GB/s.
  DimensionSpec uplinks = dimension(Shape::switched, 2);
  uplinks.bandwidth_of = BandwidthOf::group;
  const PlacedGrid placed{phases_on({dimension(Shape::switched, 4), uplinks}),
                          workload_of(8, {}, [](ProgramBuilder& ops, Rank rank) {
                            rank < 4 ? ops.send("it", {rank + 4}, 1000_B)
                                     : ops.receive("it", {rank - 4}, 1000_B);
                          })};

  const Result result = run(placed.settings, placed.workload);

  EXPECT_EQ(placed.lowered(Slicing::alike).graph.ranks.size(), 2);
  EXPECT_EQ(result.jobs[0].time(), 4us);
  EXPECT_EQ(result.sent_bytes, 4000);
  EXPECT_EQ(result.axes[1].bytes, 8000);
  EXPECT_EQ(result.axes[1].busiest_link_time, 4us);
}

TEST(ASlice, WidensWhereALaterCollectiveLoadsItsLinksUnevenly) {
  // Only the second half's data groups broadcast, and a root's links carry more than the others'.
  const Workload workload =
      workload_of(8, {{0, 2}, {1, 3}, {4, 6}, {5, 7}}, [](ProgramBuilder& ops, Rank rank) {
        ops.collective("it", rank < 4 ? CollectiveKind::all_gather : CollectiveKind::broadcast,
                       1000_B, 1 + (rank / 4 * 2) + (rank % 2));
      });
  const PlacedGrid placed{phases_on({dimension(Shape::switched, 2), dimension(Shape::switched, 4)}),
                          workload};

  EXPECT_EQ(orbit_size(find_shifts(*placed.topology, workload, placed.job.npus)), 4);
  EXPECT_THAT(placed.lowered(Slicing::alike).slice.value().ranks, ElementsAre(0, 2, 4, 6));
  Settings full = placed.settings;
  full.shortcuts = false;
  expect_same_figures(run(placed.settings, workload), run(full, workload));
}

TEST(ASlice, StillNamesARankThatNeverJoinsItsGroup) {
  const Workload workload = workload_of(4, {{0, 2}, {1, 3}}, [](ProgramBuilder& ops, Rank rank) {
    if (rank < 2) {
      ops.collective("it", CollectiveKind::all_reduce, 1000_B, 1 + rank);
    } else {
      ops.compute("other", 1us);
    }
  });
  const Settings settings = phases_on({dimension(Shape::switched, 4)});

  EXPECT_THAT(refusal([&] { return run(settings, workload); }), HasSubstr("rank 2"));
}

TEST(ASliceOfGangs, GivesTheFiguresOfGangsOfTheWhole) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    // Enough layers for gangs. A table of links needs the whole job lowered.
    const GridJob job{.tensor = seed == 0 ? 2U : 4U, .replicas = 2, .stages = 2, .layers = 200'000};
    Settings settings = phases_on({dimension(Shape::switched, job.tensor, 8_GBps),
                                   tree_of(seed == 1 ? Shape::fat_tree : Shape::rail_only, 4, 8)});
    settings.seed = seed;
    settings.speed_spread = 0.2;
    const PlacedGrid placed{settings, job.workload()};
    const Lowered lowered = placed.lowered(Slicing::gangs);
    ASSERT_EQ(lowered.graph.ranks.size(), 4);
    ASSERT_TRUE(can_play(Slicing::gangs, lowered));

    const Result found = run(settings, placed.workload);
    const Result expected = run(settings, placed.workload, {.links = true});

    EXPECT_EQ(found.gang_size, job.tensor);
    EXPECT_EQ(found.transfers, expected.transfers);
    EXPECT_EQ(found.explanation.bottleneck.sentence, expected.explanation.bottleneck.sentence);
    expect_same_figures(found, expected);
  }
}

/// The seconds on the busiest link, if each group's members send a byte to those `ahead` of them.
double busiest_link(const Topology& topology, std::span<const Layout> groups, std::uint32_t ahead,
                    LoadSum* sum) {
  Fabric fabric;
  Router router{topology, false, fabric};
  router.sum_with(sum);
  for (const Layout& group : groups) {
    for (std::size_t member = 0; member < group.npus.size(); ++member) {
      // Unlike weights, so that a group loads its own links unevenly.
      router.add_stream(group.npus[member], group.npus[(member + ahead) % group.npus.size()],
                        1.0 + static_cast<double>(member));
    }
  }
  LinkLoad load{fabric};
  load.add(router.finish(), 1);
  return load.take_busiest();
}

TEST(ShiftedGroups, LoadTheBusiestLinkAsAllTheGroupsDo) {
  int spared = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 6};
    const Workload workload = GridJob{.tensor = 2, .replicas = 4, .stages = 2}.workload();
    const auto topology = build_sprayed(random_cluster(random, 16).cluster.network);
    std::vector<Layout> all;
    for (const Group& group : std::span{workload.groups}.last(4)) {
      Layout& layout = all.emplace_back();
      for (const Rank rank : group.ranks) layout.npus.push_back(NpuId{rank});
    }
    std::vector<Layout> kept = all;
    ShiftedGroups shifted{*topology, kept};
    spared += kept.size() < all.size() ? 1 : 0;

    for (const std::uint32_t ahead : {1U, 2U}) {
      EXPECT_NEAR(busiest_link(*topology, kept, ahead, &shifted) /
                      busiest_link(*topology, all, ahead, nullptr),
                  1, 1e-12);
    }
  }
  EXPECT_GE(spared, 20);
}

TEST(APreparedRun, PlaysEachSeedAndStragglerAsAFreshRunDoes) {
  const PlacedGrid placed{phases_on({dimension(Shape::switched, 2), dimension(Shape::ring, 4)}),
                          GridJob{.tensor = 2, .replicas = 2, .stages = 2}.workload()};
  PreparedRun prepared{placed.settings, *placed.topology, {&placed.job, 1}};
  const Details details;
  for (const int variant : {0, 1, 2, 3, 0}) {
    SCOPED_TRACE(variant);
    Settings settings = placed.settings;
    settings.seed = static_cast<std::uint64_t>(variant);
    settings.speed_spread = variant == 1 || variant == 2 ? 0.3 : 0;
    if (variant == 3) settings.slow_npus = {{NpuId{5}, 0.25}};

    expect_same_figures(prepared.play(npu_speeds(settings, 8), &details),
                        run_jobs(settings, *placed.topology, {&placed.job, 1}, &details));
  }
}

}  // namespace
}  // namespace astra::testing
