// Where ranks go, what that costs, and that the tables of a model's step agree.

#include "simulation/lowering/placement.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "simulation/settings/resolve.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/scratch.hpp"
#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::testing {

using namespace topologies;
using namespace workloads;
using namespace simulation;

namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Plan degrees(std::uint32_t tp, std::uint32_t pp, std::uint32_t dp, std::uint32_t ep = 1) {
  return {.tp = tp, .pp = pp, .dp = dp, .cp = 1, .ep = ep, .etp = 1};
}

struct Racks {
  Racks(std::uint32_t count, std::uint32_t size)
      : network{cluster_of({dimension(Shape::switched, size), dimension(Shape::switched, count)})
                    .cluster.network},
        topology{build_topology(network, 1)} {}

  /// The job's ranks in each rack that it gets.
  std::vector<std::uint32_t> place(const Plan& plan) {
    return placer.ranks_by_domain(placer.place({}, plan, warnings));
  }

  NetworkSpec network;
  std::shared_ptr<const Topology> topology;
  Placer placer{*topology, 1};
  Warnings warnings;
};

TEST(Packing, GivesEachRackAnEqualPartOfEveryGroup) {
  EXPECT_THAT(Racks(4, 72).place(degrees(1, 1, 256, 64)), ElementsAre(64, 64, 64, 64));
  EXPECT_THAT(Racks(9, 72).place(degrees(8, 4, 8)), ElementsAre(64, 64, 64, 64));
  EXPECT_THAT(Racks(9, 72).place(degrees(8, 2, 9)), ElementsAre(72, 72));
  EXPECT_THAT(Racks(9, 8).place(degrees(1, 1, 12)), ElementsAre(6, 6));
}

TEST(Packing, SpendsIdleNpusOnlyOnGroupsThatTalkInEveryLayer) {
  EXPECT_THAT(Racks(9, 8).place(degrees(6, 1, 4)), ElementsAre(6, 6, 6, 6));
  EXPECT_THAT(Racks(9, 8).place(degrees(1, 3, 5)), ElementsAre(8, 7));
  EXPECT_THAT(Racks(9, 8).place(degrees(1, 1, 11)), ElementsAre(8, 3));
}

TEST(Packing, ShortOfRacksKeepsTheNarrowerGroupsAndSaysSo) {
  Racks racks{2, 72};
  Plan plan = degrees(8, 1, 18, 16);
  racks.placer.locate({}, plan);

  EXPECT_EQ(plan.expert_node_ranks, 8);
  EXPECT_THAT(racks.place(plan), ElementsAre(72, 72));
  EXPECT_THAT(racks.warnings.list(), ElementsAre(HasSubstr("3 free domains, with 64 ranks")));
}

TEST(Packing, StartsASecondJobInAFreshRackUnlessOnlyGapsAreLeft) {
  Racks racks{2, 8};
  static_cast<void>(racks.place(degrees(4, 1, 1)));

  EXPECT_EQ(racks.placer.place({}, degrees(8, 1, 1), racks.warnings).front(), NpuId{8});
  EXPECT_EQ(racks.placer.place({}, degrees(2, 1, 2), racks.warnings).front(), NpuId{4});
  EXPECT_THAT(racks.warnings.list(), IsEmpty());
}

TEST(Packing, KeepsATracesGroupsToo) {
  const Workload trace = workload_of(9, {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}}, [](auto&, Rank) {});
  Racks racks{3, 4};

  EXPECT_THAT(racks.placer.ranks_by_domain(racks.placer.place({}, trace)), ElementsAre(3, 3, 3));
}

TEST(Packing, PaysForTheRacksInUse) {
  Racks racks{9, 72};
  static_cast<void>(racks.place(degrees(1, 1, 256, 64)));
  const NetworkSpec paid = racks.placer.network_in_use(racks.network);

  EXPECT_EQ(paid.dimensions[0].size, 72);
  EXPECT_EQ(paid.dimensions[1].size, 4);
}

template <typename T = std::uint32_t>
T any_of_these(std::initializer_list<std::type_identity_t<T>> choices) {
  const auto index = rc::gen::inRange<std::size_t>(0, choices.size());
  return std::data(choices)[*rc::gen::resize(rc::kNominalSize, index)];
}

// The slow twin lists every group's members, and looks where they lie.
TEST(Packing, TellsThePlanTrulyWhereItsGroupsLie) {
  EXPECT_TRUE(rc::check([] {
    Plan plan = degrees(any_of_these({1, 2, 3, 4}), any_of_these({1, 2, 3}),
                        any_of_these({2, 4, 6, 8}), any_of_these({1, 2, 4, 6, 8}));
    plan.cp = any_of_these({1, 2});
    plan.etp = any_of_these({1, 2});
    RC_PRE(plan.stage_ranks() % (plan.ep * plan.etp) == 0);
    std::swap(plan.order[any_of_these({0, 1, 2, 3, 4})], plan.order[any_of_these({3, 4})]);
    const std::uint32_t size = any_of_these({4, 6, 8, 9, 18});
    const bool roomy = any_of_these({0, 1}) == 1;
    Racks racks{roomy ? plan.ranks() + 1 : ((plan.ranks() + 2) / size) + 1, size};
    const std::uint32_t others = any_of_these({0, 3});
    if (others > 0) static_cast<void>(racks.placer.place({}, others));
    const Job job{.placement = any_of_these<std::string>({"packed", "packed", "spread", "random"})};

    racks.placer.locate(job, plan);
    const bool kept = racks.placer.keeps_groups(job, plan);
    const std::vector<NpuId> npus = racks.placer.place(job, plan, racks.warnings);

    RC_ASSERT(std::set(npus.begin(), npus.end()).size() == plan.ranks());
    RC_ASSERT(racks.placer.free_npus() + others + plan.ranks() == racks.topology->npu_count());
    const RankLayout layout{plan};
    const auto is_whole = [&](Partner group) {
      for (Rank rank = 0; rank < plan.ranks(); ++rank) {
        for (const Rank other : layout.members(rank, group)) {
          if (index_of(npus[other]) / size != index_of(npus[rank]) / size) return false;
        }
      }
      return true;
    };
    RC_ASSERT(is_whole(Partner::expert_node_group));
    RC_ASSERT(is_whole(Partner::expert_group) == (plan.expert_node_size() == plan.ep));
    if (roomy && job.placement == "packed") RC_ASSERT(kept);
    const std::uint32_t block = spans_of(plan).block(size);
    for (const Partner group : kTightGroups) {
      if (kept && block % layout.span(group) == 0) RC_ASSERT(is_whole(group));
    }
  }));
}

/// A small model on H100s. `changes` are what --set takes, with spaces between.
Result model_run(const std::string& changes) {
  std::vector<Option> options{{"workload", "llama3-8b"}, {"cluster", "dgx-h100"}};
  std::istringstream words{"model.layers=2 model.vocabulary=8192 plan.seq_len=2048 " + changes};
  for (std::string word; words >> word;) options.push_back({"set", word});
  return simulate(resolve_settings(options));
}

double step_seconds(const std::string& changes) {
  return to_seconds(model_run(changes).jobs[0].time());
}

struct DrawnJob {
  std::string changes;
  std::uint32_t ranks = 0;
};

/// A whole plan, with two more features.
DrawnJob draw_job() {
  const std::uint32_t tp = any_of_these({1, 2, 4});
  const std::uint32_t pp = any_of_these({1, 2});
  const std::uint32_t cp = any_of_these({1, 1, 2});
  const std::uint32_t dp = any_of_these({2, 4, 8});
  const std::uint32_t ep = std::min(any_of_these({1, 4, 8, 16}), tp * cp * dp);
  std::string changes = fmt::format(
      "plan.tp={} plan.pp={} plan.cp={} plan.dp={} plan.ep={} plan.vpp=1 plan.micro_batch=1 "
      "plan.global_batch={} model.experts={} model.experts_per_token=4 "
      "model.expert_feed_forward=1024 ",
      tp, pp, cp, dp, ep, 2 * dp, ep > 1 ? 16 : 0);
  for (int feature = 0; feature < 2; ++feature) {
    changes += any_of_these<std::string>(
        {"", "plan.order=tp-cp-ep-pp-dp ", "plan.zero=3 ", "plan.recompute=full ",
         "plan.precision=fp8 ", "plan.overlap_experts=true ", "plan.expert_dispatch=per-expert ",
         "plan.overlap_gradients=false ", "cluster.network.rail.bandwidth=100Gb/s ",
         "cluster.npu.overlap_loss=10% "});
  }
  return {changes, tp * pp * cp * dp};
}

std::string on_nodes_of(std::uint32_t size, std::uint32_t npus) {
  return fmt::format("cluster.network.nvlink.size={} npus={} ", size, npus);
}

TEST(AGivenPlan, IsNotSlowedBySpareNpus) {
  EXPECT_TRUE(rc::check([] {
    const auto [job, ranks] = draw_job();
    const std::uint32_t size = any_of_these({4, 6, 8, 9, 18});
    const std::uint32_t more = ranks + any_of_these({1, 8, size - (ranks % size), ranks});
    RC_LOG() << job << on_nodes_of(size, more);

    RC_ASSERT(step_seconds(job + on_nodes_of(size, more)) <=
              1.001 * step_seconds(job + on_nodes_of(size, ranks)));
  }));
}

TEST(AGivenPlan, IsNotMovedOrSlowedByAJobElsewhere) {
  const Scratch scratch;
  const std::string neighbour = scratch.write(
      "neighbour.yml",
      "workload: llama3-8b\nmodel: {layers: 1}\nnpus: 8\nplan: {tp: 2, dp: 4, global_batch: 4}\n");
  EXPECT_TRUE(rc::check([&] {
    const auto [job, ranks] = draw_job();
    const std::uint32_t size = any_of_these({4, 6, 8, 9, 18});
    const std::string beside =
        fmt::format("{}job_npus={} co_run={}", on_nodes_of(size, ranks + 8), ranks, neighbour);
    RC_LOG() << job << beside;

    const Result alone = model_run(job + on_nodes_of(size, ranks));
    const Result both = model_run(job + beside);

    RC_ASSERT(both.explanation.npus == alone.explanation.npus);
    RC_ASSERT(to_seconds(both.jobs[0].time()) <= 1.001 * to_seconds(alone.jobs[0].time()));
  }));
}

TEST(AModelBesideALongerJob, TakesStepAfterStep) {
  const Scratch scratch;
  const std::string plan =
      "plan.tp=2 plan.pp=2 plan.dp=2 plan.vpp=1 plan.micro_batch=1 npus=16 job_npus=8 ";
  const std::string both =
      plan + "plan.global_batch=64 co_run=" +
      scratch.write(
          "short.yml",
          "workload: llama3-8b\nmodel: {layers: 2, vocabulary: 8192}\nplan: {seq_len: 2048, "
          "tp: 2, pp: 2, dp: 2, vpp: 1, micro_batch: 1, global_batch: 8}\n");
  const Result first = model_run(plan + "plan.global_batch=64");
  const Result second = model_run(plan + "plan.global_batch=8");
  const Time step = second.jobs[0].time();

  for (const std::string shortcuts : {" shortcuts=true", " shortcuts=false"}) {
    const Result result = model_run(both + shortcuts);
    const JobResult& neighbour = result.jobs[1];

    EXPECT_GT(neighbour.steps, 2);
    EXPECT_NEAR(neighbour.steps, to_seconds(first.jobs[0].time()) / to_seconds(step), 1);
    EXPECT_NEAR(to_seconds(neighbour.time()) / to_seconds(step), 1, 0.02);
    EXPECT_NEAR(result.sent_bytes, first.sent_bytes + (neighbour.steps * second.sent_bytes), 1e3);
  }
}

TEST(AGivenPlan, IsNotSlowedByALargerFastDomain) {
  EXPECT_TRUE(rc::check([] {
    const auto [job, ranks] = draw_job();
    const std::uint32_t size = any_of_these({2, 4, 8});
    const std::uint32_t larger = size + any_of_these({1, size, 3 * size});
    RC_LOG() << job << on_nodes_of(size, ranks) << larger;

    RC_ASSERT(step_seconds(job + on_nodes_of(larger, ranks)) <=
              1.01 * step_seconds(job + on_nodes_of(size, ranks)));
  }));
}

Time time_of_operations(const CriticalPath& path, std::string_view ending) {
  Time sum{};
  for (const auto& [name, time] : path.by_operation) sum += name.ends_with(ending) ? time : Time{};
  return sum;
}

TEST(AModelsTables, AgreeWithEachOther) {
  EXPECT_TRUE(rc::check([] {
    const auto [job, ranks] = draw_job();
    const std::string changes =
        job + on_nodes_of(8, ranks) +
        any_of_these<std::string>({"", "placement=random", "compute_scale=0.5", "slow_npus=1=0.7"});
    RC_LOG() << changes;
    const Result result = model_run(changes);
    const JobResult& first = result.jobs[0];
    const CriticalPath& path = result.explanation.critical_path;
    const RankResult shown = first.breakdown();

    RC_ASSERT(shown.compute + shown.host + shown.exposed_communication + shown.idle ==
              first.time());
    RC_ASSERT(std::min({shown.compute, shown.host, shown.idle}) >= Time{});
    RC_ASSERT(time_of_operations(path, "") == first.time());
    RC_ASSERT(result.explanation.lower_bound <= first.time());
    double waits = 0;
    for (const char* wait : {" launches", " overhead", " scheduling", " exchange"}) {
      waits += to_seconds(time_of_operations(path, wait));
    }
    const double elsewhere = to_seconds(path.pipeline_bubble + path.straggler);
    RC_ASSERT(to_seconds(path.host) <= waits + 1e-9);
    RC_ASSERT(waits <= to_seconds(path.host) + elsewhere + 1e-9);
  }));
}

TEST(AModelsTables, GiveTheHostItsTimeWhateverTheNpusSpeed) {
  const std::string one =
      "npus=1 plan.tp=1 plan.global_batch=2 plan.micro_batch=1 stack.step_overhead=70ms "
      "stack.launch_time=0us ";
  for (const std::string scale : {"device_scale=1", "device_scale=0.5"}) {
    const Result result = model_run(one + scale);
    const CriticalPath& path = result.explanation.critical_path;

    EXPECT_EQ(result.jobs[0].breakdown().host, 70ms);
    EXPECT_EQ(path.host, 70ms);
    EXPECT_EQ(time_of_operations(path, "optimiser overhead"), 70ms);
    EXPECT_EQ(result.jobs[0].breakdown().compute, path.compute);
  }
}

TEST(AModelsTables, GiveAFusedOperationItsOwnTime) {
  // The whole step is one node. The logits are 2 x 2,048 x 4,096 x 8,192 FLOPs, at half of 1
  // PFLOP/s.
  const Result result = model_run(
      "npus=1 plan.tp=1 plan.global_batch=1 stack.kernel_speed=1 cluster.npu.peak_flops=1PFLOP/s "
      "cluster.npu.efficiency.matmul=0.5 cluster.npu.efficiency.matmul_ramp=0 "
      "cluster.npu.efficiency.kernel_overhead=0us");

  EXPECT_NEAR(to_seconds(time_of_operations(result.explanation.critical_path, "forward logits")),
              2.0 * 2048 * 4096 * 8192 / 0.5e15, 1e-9);
}

TEST(ATokensCopies, FollowWhereTheRanksLie) {
  const auto all_to_alls = [](const std::string& placement) {
    const Result result = model_run(
        "model.experts=16 model.experts_per_token=2 plan.ep=4 plan.tp=1 plan.dp=4 plan.pp=1 "
        "plan.micro_batch=1 plan.global_batch=4 " +
        placement);
    std::vector<std::pair<std::uint32_t, double>> copies;  // By the size of the group.
    for (const CollectiveUse& use : result.collectives) {
      if (use.kind != CollectiveKind::all_to_all) continue;
      // Each of the 4 ranks trades its tokens twice in each pass of 2 layers.
      const double each = use.bytes / (4 * 8) / (2 * 2048 * 4096);
      copies.emplace_back(use.members, std::round(15 * each) / 15);
    }
    return copies;
  };
  using Copies = std::pair<std::uint32_t, double>;

  // The second expert shares the first's rank in 3 cases of 15, and its pair of ranks in 7.
  EXPECT_THAT(all_to_alls("placement=packed"), ElementsAre(Copies{4, 27 / 15.0}));
  EXPECT_THAT(all_to_alls("placement=spread"), ElementsAre(Copies{4, 27 / 15.0}));
  // The other 4 cases are forwarded, as the half of an all-to-all of two that leaves its rank.
  const auto in_pairs = all_to_alls("cluster.network.nvlink.size=2");
  EXPECT_THAT(in_pairs, Contains(Copies{4, 23 / 15.0}));
  EXPECT_THAT(in_pairs, Contains(Copies{2, 8 / 15.0}));
}

}  // namespace
}  // namespace astra::testing
