#include <algorithm>
#include <set>
#include <tuple>

#include <gmock/gmock.h>

#include "simulation/planning/default_plan.hpp"
#include "tests/search/plan_cases.hpp"
#include "tests/support/refusal.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"

namespace astra::simulation::parallelism {

using namespace workloads;
using search::parallelism::Found;

namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// Fastest first, and of plans that tie, the smallest.
std::vector<TriedPlan> try_every_plan(const Settings& settings) {
  const PosedSearch posed{settings};
  std::vector<TriedPlan> trials;
  for (const Choices& choices : posed.plans()) {
    const JobResult job = simulate_with(settings, posed.space.plan(choices));
    const MemoryUse& memory = job.model->planned.resolved.memory;
    trials.push_back({.choices = choices,
                      .time = job.time(),
                      .peak_memory = memory.peak(),
                      .required_memory = memory.required});
  }
  std::ranges::sort(trials, {}, [](const TriedPlan& trial) {
    return std::tuple{trial.time, trial.peak_memory, trial.choices};
  });
  return trials;
}

std::vector<std::pair<Choices, Time>> choices_and_times(const Found& found) {
  std::vector<std::pair<Choices, Time>> best;
  best.reserve(found.best.size());
  for (const auto& [plan, trial] : found.best) best.emplace_back(trial.choices, trial.time);
  return best;
}

Time best_time(std::string_view model, const std::string& more) {
  return search::parallelism::find_plans(plan_settings(model, more), {.wanted = 1})
      .best.front()
      .second.time;
}

std::string draw_cluster(Random& random) {
  return draw_settings(random,
                       {{"", "", "cluster.network.rail.topology=ring",
                         "cluster.network.rail.radix=4 cluster.network.rail.oversubscription=2"},
                        {"", "cluster.network.rail.latency=30us"},
                        {"", "", "cluster.collectives=auto"},
                        {"", "", "plan.overlap_gradients=false plan.overlap_tensor=false"},
                        {"", "model.vocabulary=32768", "model.layers=7"}});
}

/// The best plan that fits in `memory`, of each of the three best splits.
std::vector<std::pair<Choices, Time>> leaders_within(const std::vector<TriedPlan>& all,
                                                     Bytes memory) {
  std::vector<std::pair<Choices, Time>> leaders;
  std::set<Split> splits;
  for (const TriedPlan& trial : all) {
    if (leaders.size() < 3 && trial.required_memory <= memory &&
        splits.insert(trial.choices.split).second) {
      leaders.emplace_back(trial.choices, trial.time);
    }
  }
  return leaders;
}

TEST(ParallelismSearch, PruningFindsWhatTryingEveryPlanFinds) {
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    Random random{seed};
    const std::string drawn =
        draw_cluster(random) +
        "npus=4 cluster.network.nvlink.size=2 plan.offload=none plan.recompute_layers=1 " +
        draw_settings(random, {{"", "slow_npus=1=0.6", "speed_spread=10%"},
                               {"", "cluster.network.rail.bandwidth=5GB/s"}});
    SCOPED_TRACE(drawn);
    const Settings roomy =
        seed % 2 == 0 ? plan_settings(kTinyDense, drawn + "plan.global_batch=4")
                      : plan_settings(kTinyExperts, drawn + "plan.global_batch=2 plan.cp=1");
    const std::vector<TriedPlan> all = try_every_plan(roomy);
    std::vector<Bytes> needs(all.size());
    std::ranges::transform(all, needs.begin(), &TriedPlan::required_memory);
    std::ranges::sort(needs);

    // With room for all the plans, for half of them, and for few.
    for (const Bytes memory : {needs.back(), needs[needs.size() / 2], needs[needs.size() / 10]}) {
      Settings settings = roomy;
      settings.cluster.npu.memory = memory;
      const Found found = search::parallelism::find_plans(settings, {.wanted = 3});
      EXPECT_EQ(choices_and_times(found), leaders_within(all, memory));
      EXPECT_TRUE(found.search.finished);
      EXPECT_LT(found.search.tried.size(), all.size() / 4);
    }
  }
}

/// Checks a search against trying every plan, and returns the best. The job has few splits.
Choices best_of_all(std::string_view model, const std::string& job) {
  SCOPED_TRACE(job);
  const Settings settings =
      plan_settings(model, "stack.framework=any plan.cp=1 plan.micro_batch=1 " + job);
  const auto expected = leaders_within(try_every_plan(settings), settings.cluster.npu.memory);
  const Found found = search::parallelism::find_plans(settings, {.wanted = size32(expected)});
  EXPECT_EQ(choices_and_times(found), expected);
  return expected.at(0).first;
}

TEST(ParallelismSearch, FindsTheScheduleThatTryingEveryPlanFinds) {
  const std::string job = "plan.tp=1 plan.pp=2 plan.zero=1 plan.recompute=none plan.offload=none ";
  for (const char* batch : {"plan.global_batch=2", "plan.global_batch=6 slow_npus=1=0.7"}) {
    // With so few micro-batches the bubble is large, and a zero-bubble schedule fills it.
    EXPECT_THAT(best_of_all(kTinyDense, job + "npus=4 " + batch).schedule,
                ::testing::AnyOf(PipelineSchedule::zero_bubble_1p, PipelineSchedule::zero_bubble_2p,
                                 PipelineSchedule::zero_bubble_v));
  }
  // All-to-alls as long as the compute, which only pairs of passes can hide.
  const PipelineSchedule paired =
      best_of_all(kTinyExperts,
                  job +
                      "npus=4 plan.ep=2 plan.global_batch=32 model.layers=4 "
                      "cluster.network.nvlink.bandwidth=10GB/s plan.order=tp-cp-ep-dp-pp")
          .schedule;
  EXPECT_TRUE(paired == PipelineSchedule::dualpipe || paired == PipelineSchedule::dualpipe_v);
}

TEST(ParallelismSearch, FindsTheShardSizeThatTryingEveryPlanFinds) {
  // Each gather and scatter of eight micro-batches would cross the slow network.
  EXPECT_EQ(best_of_all(kTinyDense,
                        "npus=8 plan.tp=1 plan.pp=1 plan.dp=8 plan.global_batch=64 plan.zero=3 "
                        "plan.recompute=none cluster.network.nvlink.size=4 "
                        "cluster.network.rail.bandwidth=1GB/s")
                .shard_size,
            4);
}

TEST(ParallelismSearch, RecomputesAndOffloadsAsTryingEveryPlanDoes) {
  const std::string job =
      "npus=1 plan.global_batch=2 plan.seq_len=4096 model.layers=8 plan.bucket_size=1MiB ";
  // The state takes 1.7 GB, and the layers save 0.14 GB each.
  const Choices partial =
      best_of_all(kTinyDense, job + "cluster.npu.memory=2.7GB plan.offload=none");
  EXPECT_EQ(partial.recompute, Recompute::full);
  EXPECT_LT(partial.recomputed_eighths, kAllEighths);
  EXPECT_NE(best_of_all(kTinyDense, job + "cluster.npu.memory=1.3GB").offload & kOffloadOptimizer,
            0);
}

TEST(ParallelismSearch, KeepsToAStacksRulesOnSchedulesShardsAndOffloading) {
  // With two micro-batches on three stages, torchtitan runs anything but plain 1F1B.
  const std::string titan = "stack.framework=torchtitan plan.tp=1 plan.zero=3 plan.recompute=none ";
  EXPECT_GT(best_of_all(kTinyDense, titan + "npus=3 plan.pp=3 plan.global_batch=2").vpp, 1);
  for (const std::string& job :
       {titan + "npus=8 plan.pp=1 plan.cp=4 cluster.network.nvlink.size=2 "
                "cluster.network.rail.bandwidth=1GB/s",
        std::string{"npus=2 plan.tp=1 plan.cp=1 plan.pp=1 cluster.npu.memory=500MB"}}) {
    const Found found = search::parallelism::find_plans(
        plan_settings(kTinyDense, job + " plan.global_batch=4 plan.micro_batch=1"), {.wanted = 30});
    for (const auto& [plan, trial] : found.best) {
      EXPECT_TRUE(stack_can_run(found.model, plan)) << describe_plan(plan);
    }
  }
}

TEST(ParallelismSearch, DropsASplitOnlyIfNoneOfItsPlansCanRun) {
  // Megatron offloads no optimiser under ZeRO 0. Under torchtitan, five micro-batches make no whole
  // rounds of interleaved 1F1B on two stages.
  for (const char* given :
       {"npus=2 plan.global_batch=8 plan.offload=optimizer plan.cp=1",
        "npus=2 plan.global_batch=5 stack.framework=torchtitan plan.pp=2 plan.vpp=2"}) {
    const Settings settings = plan_settings(
        kTinyDense, std::string{"plan.tp=1 plan.micro_batch=1 plan.recompute=none "} + given);
    EXPECT_EQ(search::parallelism::find_plans(settings, {.wanted = 1}).best.front().second.time,
              try_every_plan(settings).front().time)
        << given;
  }
}

TEST(ParallelismSearch, MoreSchedulesToChooseFromCostNoGoodPlanUnderALimit) {
  const auto best = [](const std::string& more, double limit) {
    return search::parallelism::find_plans(
               plan_settings(kTinyExperts,
                             "npus=8 plan.global_batch=8 stack.framework=any " + more),
               {.wanted = 1, .work_limit = limit})
        .best.front()
        .second.time;
  };
  EXPECT_LE(best("", 0.05), best("plan.pipeline_schedule=1f1b plan.offload=none", 0.03));
}

TEST(ParallelismSearch, TheSplitsAreAllThatTheRulesAllow) {
  // 4 heads and 512 tokens allow any power of two. The product is at most 4, and DP divides 6.
  const PosedSearch posed{plan_settings(kTinyDense, "npus=4 plan.global_batch=6 plan.cp=1")};
  std::set<std::tuple<int, int, int>> splits;
  for (const Choices& plan : posed.plans())
    splits.emplace(plan.split.tp, plan.split.pp, plan.split.dp);
  const decltype(splits) expected{{1, 1, 1}, {1, 1, 2}, {1, 1, 3}, {1, 2, 1}, {1, 2, 2}, {1, 3, 1},
                                  {1, 4, 1}, {2, 1, 1}, {2, 1, 2}, {2, 2, 1}, {4, 1, 1}};
  EXPECT_EQ(splits, expected);
  // The embedding and the loss may each be a chunk without a layer.
  std::vector<std::uint32_t> vpps;
  for (const Interleaving& way : posed.space.interleavings({{.pp = 2}})) vpps.push_back(way.vpp);
  EXPECT_THAT(vpps, ElementsAre(1, 2, 3));
}

TEST(ParallelismSearch, OnAVerySlowNetworkItLeavesTheOtherNodeIdle) {
  const Found found = search::parallelism::find_plans(
      plan_settings(kTinyDense,
                    "npus=16 plan.global_batch=16 plan.tp=1 plan.cp=1 plan.pp=1 "
                    "cluster.network.rail.bandwidth=100Mb/s"),
      {.wanted = 1});
  EXPECT_EQ(found.best[0].first.dp, 8);
}

TEST(ParallelismSearch, ItPutsTheLighterTrafficOnTheSlowLink) {
  // Gradients of 100 MB cross it once a step, and activations of `seq_len` x 2 kB once a sequence.
  const auto outermost = [](const std::string& tokens) {
    const Settings settings = plan_settings(
        kTinyDense,
        "npus=4 plan.tp=1 plan.cp=1 plan.pp=2 plan.dp=2 cluster.network.nvlink.size=2 "
        "cluster.network.rail.bandwidth=1GB/s " +
            tokens);
    return search::parallelism::find_plans(settings, {.wanted = 1}).best[0].first.order.back();
  };
  EXPECT_EQ(outermost("plan.global_batch=4 plan.seq_len=128"), ParallelAxis::pipeline);
  EXPECT_EQ(outermost("plan.global_batch=128 plan.seq_len=2048"), ParallelAxis::data);
}

TEST(ParallelismSearch, ListsOnlyWhatTheStackWouldStart) {
  const std::string job =
      "npus=8 plan.global_batch=4 plan.pp=4 plan.dp=2 plan.cp=1 model.layers=8 ";
  const auto interleaves = [&](const std::string& more) {
    const Found found =
        search::parallelism::find_plans(plan_settings(kTinyDense, job + more), {.wanted = 40});
    return std::ranges::any_of(found.best, [](const auto& entry) { return entry.first.vpp > 1; });
  };
  EXPECT_FALSE(interleaves(""));  // Two micro-batches, and four stages.
  EXPECT_TRUE(interleaves("stack.framework=any"));
}

TEST(ParallelismSearch, ThreadsChangeNothingEvenUnderALimit) {
  Settings settings = plan_settings(kTinyDense, "npus=8 plan.global_batch=8");
  for (const double limit : {0.02, 100.0}) {
    settings.threads = 1;
    const Found alone =
        search::parallelism::find_plans(settings, {.wanted = 20, .work_limit = limit});
    settings.threads = 7;
    const Found together =
        search::parallelism::find_plans(settings, {.wanted = 20, .work_limit = limit});
    EXPECT_EQ(choices_and_times(together), choices_and_times(alone));
    EXPECT_EQ(together.search.work, alone.search.work);
  }
}

TEST(ParallelismSearch, WhatIsGivenIsHeld) {
  const Found found = search::parallelism::find_plans(
      plan_settings(kTinyDense,
                    "npus=8 plan.global_batch=8 plan.tp=2 plan.vpp=2 plan.zero=0 "
                    "plan.micro_batch=2 plan.recompute=full plan.order=tp-cp-ep-dp-pp"),
      {});
  ASSERT_GT(found.best.size(), 1);
  for (const auto& [plan, trial] : found.best) {
    EXPECT_EQ(
        std::tuple(plan.tp, plan.vpp, plan.zero, plan.micro_batch, plan.recompute, plan.order),
        std::tuple(2, 2, Zero::none, 2, Recompute::full, kPipelineOutermost));
  }
}

TEST(ParallelismSearch, WithOneSplitLeftItsOwnPlansAreRanked) {
  const Settings settings = plan_settings(
      kTinyDense,
      "npus=2 plan.global_batch=4 plan.tp=1 plan.cp=1 plan.pp=1 plan.dp=2 plan.recompute=none");
  const std::vector<TriedPlan> all = try_every_plan(settings);
  const Found found = search::parallelism::find_plans(settings, {});
  EXPECT_EQ(found.plans, std::ssize(all));
  ASSERT_EQ(found.best.size(), 5);
  for (std::size_t place = 0; place < 5; ++place) {
    EXPECT_EQ(found.best[place].second.choices, all[place].choices);
  }
}

TEST(ParallelismSearch, ARequestWithNoPlanIsRefusedWithItsReason) {
  const auto refusal_of = [](const std::string& more) {
    return testing::refusal([&] {
      return search::parallelism::find_plans(plan_settings(kTinyDense, "npus=4 " + more), {});
    });
  };
  EXPECT_THAT(refusal_of("plan.tp=3"), HasSubstr("TP 3 does not divide the model's 4 heads"));
  EXPECT_THAT(refusal_of("plan.dp=3 plan.global_batch=4"), HasSubstr("does not divide into DP 3"));
  EXPECT_THAT(refusal_of("cluster.npu.memory=10MB"), HasSubstr("no plan fits in"));
  EXPECT_THAT(refusal_of("plan.pp=2 plan.zero=2"), HasSubstr("ZeRO 2 does not go with a pipeline"));
  // A batch in tokens: only plans with large micro-batches could be simulated.
  EXPECT_THAT(refusal_of("plan.global_batch=4194304"), HasSubstr("lower --global-batch"));
  EXPECT_THAT(refusal_of("timing=replay"), HasSubstr("--timing"));
  EXPECT_THAT(refusal_of("passes=2"), HasSubstr("--passes does not apply"));
}

TEST(BestPlan, IsNeverSlowedBySpareNpusALargerDomainOrMoreBandwidth) {
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    Random random{seed};
    // On a ring, more nodes make some routes longer.
    const std::string job =
        draw_cluster(random) +
        "cluster.network.rail.topology=rail-optimized plan.global_batch=4 npus=4 plan.cp=1 "
        "plan.recompute=none cluster.network.nvlink.size=2 cluster.network.rail.bandwidth=10GB/s ";
    const std::string_view model = seed % 2 == 0 ? kTinyDense : kTinyExperts;
    const double base = to_seconds(best_time(model, job));
    for (const char* more :
         {"npus=6", "cluster.network.nvlink.size=4", "cluster.network.rail.bandwidth=20GB/s",
          "cluster.network.nvlink.bandwidth=900GB/s"}) {
      EXPECT_LE(to_seconds(best_time(model, job + more)), 1.001 * base) << job << more;
    }
  }
}

TEST(DefaultPlan, CanRunFitsAndIsWithinThreePercentOfTheBest) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random{seed};
    const std::string job =
        draw_cluster(random) +
        draw_settings(random, {{"npus=4", "npus=6"},
                               {"cluster.network.nvlink.size=2", "cluster.network.nvlink.size=4"},
                               {"", "cluster.network.rail.bandwidth=2GB/s"},
                               {"", "", "slow_npus=3=0.5", "speed_spread=10%", "placement=spread"},
                               {"", "cluster.npu.memory=700MB"},
                               {"plan.global_batch=4", "plan.global_batch=6"}});
    const std::string_view model = seed % 3 == 0 ? kTinyExperts : kTinyDense;
    const JobResult chosen = simulate(plan_settings(model, job)).jobs[0];
    const PlannedModel& planned = chosen.model->planned;
    EXPECT_TRUE(planned.resolved.chosen && planned.resolved.fits) << job;
    EXPECT_TRUE(stack_can_run(planned.model, planned.resolved.plan)) << job;
    EXPECT_LE(to_seconds(chosen.time()), 1.03 * to_seconds(best_time(model, job))) << job;
  }
}

ResolvedPlan default_plan_of(const std::string& more) {
  return simulate(plan_settings(kTinyDense, "npus=8 plan.global_batch=8 " + more))
      .jobs[0]
      .model->planned.resolved;
}

TEST(DefaultPlan, IsTheSameAtEveryFidelity) {
  for (const char* more : {"shortcuts=false", "grain=messages", "backend=queueing", "threads=3"}) {
    EXPECT_EQ(default_plan_of(more).plan, default_plan_of("").plan) << more;
  }
}

TEST(DefaultPlan, HoldsWhatIsGivenEvenIfTheStackWouldStartNothingWithIt) {
  EXPECT_EQ(default_plan_of("plan.zero=3").plan.pp, 1);
  const Plan plan = default_plan_of("plan.zero=2 plan.vpp=2 plan.micro_batch=2").plan;
  EXPECT_EQ(std::tuple(plan.zero, plan.vpp, plan.micro_batch, plan.stack.framework),
            std::tuple(Zero::gradients, 2, 2, Framework::megatron));
}

TEST(DefaultPlan, IsNotLeftToAnEstimateWhereRanksAreUnlike) {
  // So little work allows no simulation.
  const auto reason_with = [](const std::string& more) {
    const Settings settings = plan_settings(
        kTinyDense, "npus=8 plan.global_batch=8 cluster.network.nvlink.size=2 " + more);
    PosedSearch posed{settings};
    return choose_plan(settings, settings.jobs[0], *posed.topology, posed.problem.placer,
                       posed.problem.model, posed.warnings, {.work_limit = 1e-6})
        .reason;
  };
  EXPECT_THAT(reason_with(""), HasSubstr("about"));
  EXPECT_THAT(reason_with("routing=ecmp"), HasSubstr("without hashed routes"));
  EXPECT_THAT(reason_with("speed_spread=2% cluster.slow_links=1:nvlink.switch0=0.99"),
              HasSubstr("without the spread of speeds or the faults"));
  // Whichever way it goes, the cluster's own estimate is not the last word.
  EXPECT_THAT(reason_with("placement=random cluster.network.rail.bandwidth=1GB/s"),
              AnyOf(HasSubstr("without the scattered placement"), Not(HasSubstr("about"))));
}

TEST(DefaultPlan, NeedsLeastMemoryIfNoneFits) {
  const ResolvedPlan resolved = default_plan_of("cluster.npu.memory=10MB");
  EXPECT_FALSE(resolved.fits);
  EXPECT_EQ(resolved.plan.ranks(), 8);
  EXPECT_EQ(resolved.plan.recompute, Recompute::full);
  EXPECT_THAT(resolved.assumptions, Contains(HasSubstr("no plan fits")));
}

}  // namespace
}  // namespace astra::simulation::parallelism
