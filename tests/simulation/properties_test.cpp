#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tests/simulation/setups.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

std::uint32_t draw(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

Bytes draw_size() { return {(std::int64_t{1} << draw(0, 24)) + draw(0, 999) - 1}; }

CollectiveKind draw_kind() { return kCollectiveKinds[draw(0, 8)].value; }

Algorithm draw_algorithm() {
  const Pattern pattern = kPatterns[draw(0, 5)].value;
  return {pattern, pattern == Pattern::direct ? draw(0, 3) : 0};
}

DimensionSpec draw_dimension(Shape shape, std::uint32_t size) {
  return dimension(shape, size, Bandwidth{draw(1, 400) * std::int64_t{1'000'000'000}},
                   draw(0, 2) * 700ns);
}

Settings draw_cluster() {
  constexpr std::array kShapesToDraw{Shape::ring, Shape::switched, Shape::fully_connected,
                                     Shape::mesh, Shape::fat_tree};
  std::vector<DimensionSpec> dimensions;
  for (std::uint32_t left = draw(1, 3), most = 10 - (2 * left) - (left / 3); left > 0; --left) {
    dimensions.push_back(draw_dimension(kShapesToDraw[draw(0, left == 1 ? 4 : 3)], draw(2, most)));
    dimensions.back().radix = 8;
  }
  Settings settings = cluster_of(dimensions, draw_algorithm());
  CollectivePolicy& policy = settings.cluster.collectives;
  policy.chunks = draw(0, 3);
  policy.active_chunks = draw(0, 2);
  policy.hierarchy = kHierarchies[draw(0, 2)].value;
  policy.chunk_order = kChunkOrders[draw(0, 1)].value;
  policy.flat_subgroups = draw(0, 1) == 1;
  policy.endpoint_delay = draw(0, 1) * 10ns;
  policy.reduction_bandwidth = draw(0, 1) == 1 ? 900_GBps : 0_GBps;
  settings.cluster.streams = draw(0, 2);
  settings.backend = kBackends[draw(0, 2)].value;
  settings.grain = kGrains[draw(0, 1)].value;
  return settings;
}

/// Collectives in one global order, on all ranks, on blocks of them and on strides, with compute
/// beside and between them, and shifts of point-to-point messages.
Workload draw_workload(std::uint32_t ranks) {
  const std::uint32_t block = draw(1, ranks);
  const std::uint32_t blocks = (ranks + block - 1) / block;
  std::vector<std::vector<Rank>> groups(blocks + block);
  for (Rank rank = 0; rank < ranks; ++rank) {
    groups[rank / block].push_back(rank);
    groups[blocks + (rank % block)].push_back(rank);
  }
  struct Item {
    std::uint32_t what = draw(0, 3);
    CollectiveKind kind = draw_kind();
    Bytes size = draw_size();
    Time work = draw(1, 50) * 1us;
    bool blocks_compute = draw(0, 1) == 1;
  };
  const std::vector<Item> items(draw(1, 6));
  return workload_of(ranks, groups, [&](ProgramBuilder& builder, Rank rank) {
    std::uint32_t computed = kNone;
    std::uint32_t communicated = kNone;
    for (const Item& item : items) {
      computed = builder.compute("work", item.work,
                                 {computed, item.blocks_compute ? communicated : kNone});
      if (item.what == 3) {
        builder.send("out", {(rank + block) % ranks}, item.size, {computed, communicated});
        computed = builder.receive("in", {(rank + ranks - block) % ranks}, item.size, {computed});
      } else {
        const std::array group{0U, 1 + (rank / block), 1 + blocks + (rank % block)};
        communicated = builder.collective("it", item.kind, item.size, group[item.what],
                                          {computed, communicated});
      }
    }
  });
}

bool agree(Time first, Time second) {
  return std::abs(to_nanoseconds(first - second)) <= 0.5 + (1e-5 * to_nanoseconds(first));
}

// On a clique, the messages of one chunk never meet on a link.
TEST(Backends, AgreeWithoutContention) {
  EXPECT_TRUE(rc::check([] {
    Algorithm algorithm = draw_algorithm();
    RC_PRE(algorithm.pattern != Pattern::ring && algorithm.pattern != Pattern::automatic);
    Settings settings =
        cluster_of({draw_dimension(Shape::fully_connected, draw(2, 12))}, algorithm);
    const Workload workload = lone_collective(draw_kind(), draw_size(), npus_of(settings));
    const Time on_flow = run(settings, workload).jobs[0].time();
    for (const Backend backend : {Backend::analytical, Backend::queueing}) {
      settings.backend = backend;
      RC_ASSERT(agree(on_flow, run(settings, workload).jobs[0].time()));
    }
  }));
}

TEST(Grains, AgreeForARingOnEqualLinksWhoseMembersStartTogether) {
  EXPECT_TRUE(rc::check([] {
    Settings settings =
        cluster_of({draw_dimension(Shape::ring, draw(3, 16))}, {kPatterns[draw(1, 2)].value});
    settings.cluster.collectives.chunks = draw(1, 4);
    const Workload workload =
        lone_collective(kCollectiveKinds[draw(0, 3)].value, draw_size(), npus_of(settings));
    const Time by_messages = run(settings, workload).jobs[0].time();
    settings.grain = Grain::phases;
    RC_ASSERT(agree(by_messages, run(settings, workload).jobs[0].time()));
  }));
}

// `run` throws if anything stalls.
TEST(CollectivesInOneGlobalOrder, NeverStallAndLeaveNoTimeUnaccounted) {
  EXPECT_TRUE(rc::check([] {
    Settings settings = draw_cluster();
    settings.speed_spread = 0.3;
    settings.jobs[0].placement = "random";
    const Result result = run(settings, draw_workload(draw(1, npus_of(settings))));
    for (const RankResult& rank : result.jobs[0].ranks) {
      RC_ASSERT(rank.compute > 0s && rank.exposed_communication >= 0s && rank.idle >= 0s);
    }
  }));
}

// Members that reach the dimensions in different orders must still take their chunks in one.
TEST(ManyChunksOnUnevenLinks, NeverStall) {
  EXPECT_TRUE(rc::check([] {
    Settings settings = cluster_of({draw_dimension(Shape::ring, 3), draw_dimension(Shape::ring, 2),
                                    draw_dimension(Shape::ring, 2)},
                                   draw_algorithm());
    settings.cluster.collectives.chunks = draw(2, 8);
    settings.cluster.collectives.hierarchy = kHierarchies[draw(0, 2)].value;
    settings.cluster.collectives.chunk_order = kChunkOrders[draw(0, 1)].value;
    settings.cluster.network.faults = {{"0", "1", 0.1 * draw(1, 9)}, {"4", "10", 0.1 * draw(1, 9)}};
    RC_ASSERT(time_ns(settings, CollectiveKind::all_reduce, 1_MiB) > 0);
  }));
}

TEST(AnExplanation, AddsUpToTheStepAndBoundsItFromBelow) {
  EXPECT_TRUE(rc::check([] {
    Settings settings = draw_cluster();
    settings.speed_spread = 0.2 * draw(0, 1);
    settings.cluster.npu.overlap_loss = 0.1 * draw(0, 1);
    const Result result = run(settings, draw_workload(npus_of(settings)));
    const CriticalPath& path = result.explanation.critical_path;
    const auto sum = [](const std::vector<NamedTime>& parts) {
      Time total{};
      for (const NamedTime& part : parts) total += part.time;
      return total;
    };
    const Time step = result.jobs[0].time();
    RC_ASSERT(path.compute + path.communication + path.host + path.pipeline_bubble +
                  path.straggler + path.other ==
              step);
    RC_ASSERT(sum(path.by_operation) == step);
    for (const auto* parts : {&path.by_kind, &path.by_group, &path.by_dimension}) {
      RC_ASSERT(sum(*parts) == path.communication);
    }
    RC_ASSERT(result.explanation.lower_bound > 0s && result.explanation.lower_bound <= step);
  }));
}

TEST(ACollective, NeverBeatsBytesOverBandwidthOnALink) {
  EXPECT_TRUE(rc::check([] {
    const Settings settings = draw_cluster();
    const Result result =
        run(settings, lone_collective(draw_kind(), draw_size(), npus_of(settings)));
    // Whole messages take equal paths in turn, which only on average loads them equally.
    RC_PRE(settings.backend != Backend::queueing ||
           std::ranges::all_of(settings.cluster.network.dimensions, [](const DimensionSpec& spec) {
             return spec.shape != Shape::fat_tree &&
                    (spec.shape != Shape::ring || spec.size % 2 == 1);
           }));
    for (const AxisUse& axis : result.axes) {
      RC_ASSERT(axis.busiest_link_time <= result.jobs[0].time() + 1ns);
    }
  }));
}

TEST(Shortcuts, ChangeNothing) {
  int folded = 0;
  int remembered = 0;
  for (const Grain grain : {Grain::messages, Grain::phases}) {
    EXPECT_TRUE(rc::check([&] {
      Settings settings = draw_cluster();
      settings.grain = grain;
      settings.backend =
          grain == Grain::phases && draw(0, 2) > 0 ? Backend::flow : Backend::analytical;
      if (draw(0, 2) == 0) settings.slow_npus = {{NpuId{draw(0, npus_of(settings) - 1)}, 0.5}};
      const DimensionSpec& inner = settings.cluster.network.dimensions[0];
      if (inner.shape == Shape::ring && inner.size > 2 && draw(0, 1) == 0) {
        settings.cluster.network.faults = {{"0", "1", 0.5 * draw(0, 1)}};
      }
      const Workload workload = draw_workload(npus_of(settings));
      const Result fast = run(settings, workload);
      settings.shortcuts = false;
      const Result slow = run(settings, workload);
      for (Rank rank = 0; rank < slow.npus; ++rank) {
        RC_ASSERT(agree(slow.jobs[0].ranks[rank].finish, fast.jobs[0].ranks[rank].finish));
        RC_ASSERT(agree(slow.jobs[0].ranks[rank].idle + 1ms, fast.jobs[0].ranks[rank].idle + 1ms));
      }
      folded += fast.simulated_ranks < slow.simulated_ranks ? 1 : 0;
      remembered += fast.remembered_collectives > 0 ? 1 : 0;
    }));
  }
  EXPECT_GT(folded, 25);
  EXPECT_GT(remembered, 50);
}

}  // namespace
}  // namespace astra::testing
