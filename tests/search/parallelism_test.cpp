#include <algorithm>
#include <map>
#include <sstream>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "search/parallelism/search.hpp"
#include "search/parallelism/step_bounds.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "tests/support/refusal.hpp"
#include "workloads/transformer/generate.hpp"

namespace astra::parallelism {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kTinyDense =
    "workload=gpt3-175b model.layers=4 model.hidden=1024 model.feed_forward=4096 model.heads=4 "
    "model.vocabulary=4096 plan.seq_len=512 ";
constexpr std::string_view kTinyExperts =
    "workload=mixtral-8x7b model.layers=3 model.hidden=1024 model.feed_forward=2048 model.heads=4 "
    "model.kv_heads=2 model.experts=4 model.vocabulary=4096 plan.seq_len=512 ";

/// On DGX H100 nodes, from words of the form KEY=VALUE.
Settings plan_settings(std::string_view model, const std::string& more) {
  std::vector<Option> options{{"cluster", "dgx-h100"}, {"threads", "1"}};
  std::istringstream words{std::string{model} + more};
  for (std::string word; words >> word;) options.push_back({"set", word});
  return resolve_settings(options);
}

JobResult simulate_with(Settings settings, const Plan& plan) {
  settings.jobs[0].training->plan = plan;
  return simulate(settings).jobs[0];
}

/// Fastest first, and of plans that tie, the smallest.
std::vector<Trial> try_every_plan(const Settings& settings) {
  const Problem problem = pose_problem(settings);
  const Space space{problem, false};
  std::vector<Trial> trials;
  for (const Split& split : space.splits()) {
    for (const std::uint32_t micro_batch : space.micro_batches(split)) {
      for (const Recompute recompute : space.recomputations()) {
        for (const std::uint32_t vpp : space.vpps(split)) {
          for (const Zero zero : space.zeros(split)) {
            const Choices choices{split, micro_batch, recompute, vpp, zero};
            const JobResult job = simulate_with(settings, space.plan(choices));
            trials.push_back({choices, job.time(), {}, job.model->planned.resolved.memory.peak()});
          }
        }
      }
    }
  }
  std::ranges::sort(trials, {}, [](const Trial& trial) {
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

TEST(ParallelismSearch, PruningFindsWhatTryingEveryPlanFinds) {
  const std::string small = "npus=4 cluster.network.nvlink.size=2 ";
  for (const Settings& roomy :
       {plan_settings(kTinyDense, small + "plan.global_batch=4"),
        plan_settings(kTinyExperts, small + "plan.global_batch=2 plan.cp=1 slow_npus=1=0.8 "
                                            "cluster.network.rail.bandwidth=5GB/s")}) {
    const std::vector<Trial> all = try_every_plan(roomy);
    std::vector<Bytes> peaks(all.size());
    std::ranges::transform(all, peaks.begin(), &Trial::peak_memory);
    std::ranges::sort(peaks);

    // With room for all the plans, for half of them, and for few.
    for (const Bytes memory : {peaks.back(), peaks[peaks.size() / 2], peaks[peaks.size() / 10]}) {
      std::vector<std::pair<Choices, Time>> expected;
      for (const Trial& trial : all) {
        const auto same_split = [&](const auto& one) {
          return one.first.split == trial.choices.split;
        };
        if (expected.size() < 3 && trial.peak_memory <= memory &&
            std::ranges::none_of(expected, same_split)) {
          expected.emplace_back(trial.choices, trial.time);
        }
      }
      Settings settings = roomy;
      settings.cluster.npu.memory = memory;
      const Found found = find_plans(settings, {.wanted = 3, .usable_memory = 1});
      EXPECT_EQ(choices_and_times(found), expected);
      EXPECT_EQ(found.plans, std::ssize(all));
      EXPECT_LT(found.contenders.size(), all.size() / 4);
    }
  }
}

TEST(ParallelismSearch, TheSplitsAreAllThatTheRulesAllowWithTheWidestDp) {
  // 4 heads and 512 tokens allow any power of two. TP x CP x PP is at most 4, with PP from 1 to 4.
  const Problem problem = pose_problem(plan_settings(kTinyDense, "npus=4 plan.global_batch=6"));
  const Space space{problem, false};
  EXPECT_THAT(space.splits(),
              ::testing::UnorderedElementsAre(
                  Split{1, 1, 1, 3}, Split{1, 2, 1, 2}, Split{1, 4, 1, 1}, Split{2, 1, 1, 2},
                  Split{2, 2, 1, 1}, Split{4, 1, 1, 1}, Split{1, 1, 2, 2}, Split{1, 2, 2, 1},
                  Split{2, 1, 2, 1}, Split{1, 1, 3, 1}, Split{1, 1, 4, 1}));
  EXPECT_THAT(space.micro_batches({1, 1, 2, 2}), ::testing::ElementsAre(1, 3));
  // The embedding and the loss may each be a chunk without a layer.
  EXPECT_THAT(space.vpps({1, 1, 2, 2}), ::testing::ElementsAre(1, 2, 3));
}

/// One of each list.
std::string draw_settings(Random& random,
                          std::initializer_list<std::vector<std::string_view>> lists) {
  std::string drawn;
  for (const auto& list : lists) drawn.append(list[random.below(size32(list))]).append(" ");
  return drawn;
}

TEST(ParallelismBounds, NoBoundIsAboveTheSimulatedTime) {
  int close = 0;
  constexpr int kCases = 150;
  for (int seed = 0; seed < kCases; ++seed) {
    Random random{static_cast<std::uint64_t>(seed)};
    const std::string drawn = draw_settings(
        random,
        {{"npus=8", "npus=12", "npus=16"},
         {"cluster.network.nvlink.size=2", "cluster.network.nvlink.size=4"},
         {"", "", "cluster.network.rail.topology=ring", "cluster.network.rail.topology=dragonfly",
          "cluster.network.rail.radix=4 cluster.network.rail.oversubscription=2 routing=ecmp"},
         {"", "cluster.network.rail.bandwidth=4GB/s", "cluster.network.rail.latency=40us",
          "cluster.slow_links=1:nvlink.switch0=0.1"},
         {"", "", "", "backend=analytical", "backend=queueing", "grain=messages"},
         {"", "", "cluster.collectives=auto",
          "cluster.collectives=ring cluster.collectives.chunks=3",
          "cluster.collectives=auto chunks=4 cluster.collectives.active_chunks=1"},
         {"", "", "cluster.streams=1", "cluster.streams=3"},
         {"", "cluster.npu.overlap_loss=0", "cluster.npu.overlap_loss=40%"},
         {"", "", "speed_spread=20%", "slow_npus=3=0.5", "compute_scale=0.3", "comm_scale=0.2"},
         {"", "", "placement=random", "plan.order=tp-pp-cp-ep-dp", "plan.order=dp-ep-cp-pp-tp"},
         {"", "", "plan.pipeline_schedule=gpipe", "plan.precision=fp8",
          "plan.expert_imbalance=50%"},
         {"", "plan.overlap_tensor=false plan.overlap_pipeline=false", "plan.overlap_experts=true",
          "plan.overlap_gradients=false plan.overlap_parameters=false"},
         {"", "plan.context_exchange=all-to-all", "plan.sequence_parallel=false",
          "plan.bucket_size=1MiB"},
         {"plan.global_batch=4", "plan.global_batch=12"}});
    const Settings settings = plan_settings(seed % 3 == 0 ? kTinyExperts : kTinyDense, drawn);
    const Problem problem = pose_problem(settings);
    const Space space{problem, false};
    const auto any = [&](const auto& list) { return list[random.below(size32(list))]; };
    const Split split = any(space.splits());
    const std::uint32_t vpp = random.below(size32(space.vpps(split)));
    const Choices choices{split, any(space.micro_batches(split)), any(space.recomputations()),
                          space.vpps(split)[vpp], any(space.zeros(split))};
    SCOPED_TRACE(drawn + describe_plan(space.plan(choices)));
    const JobResult job = simulate_with(settings, space.plan(choices));
    const double time = to_seconds(job.time());

    // The cheap bounds are worked out for one plan and serve for others, as in a search.
    StepBounds bounds{problem, space};
    Choices other = space.thriftiest(split, space.vpps(split).front());
    other.micro_batch = choices.micro_batch;
    other.recompute = Recompute::none;
    EXPECT_LE(bounds.compute(other), time);
    other.recompute = choices.recompute;
    EXPECT_LE(bounds.pipeline(other)[vpp], time);
    EXPECT_LE(bounds.pipeline_with_traffic(other)[vpp], time);
    EXPECT_LE(bounds.data_traffic(choices), time);
    EXPECT_LE(bounds.longest_chain(choices), time);
    EXPECT_LE(bounds.pipeline_traffic(choices), time);
    close += bounds.longest_chain(choices) > 0.97 * time ? 1 : 0;

    const Plan thriftiest = space.plan(space.thriftiest(split, choices.vpp));
    EXPECT_LE(memory_use(problem.model, thriftiest, problem.machine.npu).peak(),
              job.model->planned.resolved.memory.peak());
  }
  EXPECT_GT(close, kCases / 5) << "a bound that is seldom close prunes little";
}

TEST(ParallelismBounds, TheLongestChainIsNearlyTheTimeWhereNothingContends) {
  const Settings settings = plan_settings(
      kTinyDense,
      "npus=8 plan.global_batch=8 backend=analytical cluster.npu.overlap_loss=0 "
      "cluster.collectives=ring cluster.collectives.chunks=1 model.tied_embeddings=false");
  const Problem problem = pose_problem(settings);
  const Space space{problem, false};
  for (const Zero zero : {Zero::none, Zero::optimizer, Zero::weights}) {
    const Choices choices{{.tp = 2, .pp = 2, .dp = 2}, 1, Recompute::none, 2, zero};
    const double time = to_seconds(simulate_with(settings, space.plan(choices)).time());
    EXPECT_NEAR(StepBounds(problem, space).longest_chain(choices), time, 1e-4 * time);
  }
}

TEST(ParallelismBounds, TheSendsOfAllColumnsAddUpOnALinkThatTheyShare) {
  const auto bound_on = [](const std::string& backend) {
    const Problem problem = pose_problem(plan_settings(
        kTinyDense,
        "npus=8 plan.global_batch=6 cluster.collectives=ring cluster.network.nvlink.size=1 "
        "cluster.network.rail.topology=ring cluster.network.rail.bandwidth=2GB/s backend=" +
            backend));
    const Space space{problem, false};
    return StepBounds{problem, space}.pipeline_traffic({{.pp = 2, .dp = 3}});
  };
  // NPUs 0, 1 and 2 each send two micro-batches of 512 x 1,024 x 2 bytes three hops round the ring.
  // All six cross the link from 2 to 3, which has 1 GB/s.
  EXPECT_NEAR(bound_on("flow"), 6 * 1.048576e-3, 1e-8);
  EXPECT_EQ(bound_on("analytical"), 0);
}

TEST(ParallelismBounds, TheMembersOfAGroupAreThoseThatTheGeneratorJoins) {
  const Problem problem = pose_problem(plan_settings(
      kTinyExperts,
      "npus=32 plan.global_batch=4 plan.order=cp-tp-pp-dp-ep model.tied_embeddings=true "
      "plan.context_exchange=all-to-all"));
  const Plan plan = Space{problem, false}.plan({{2, 2, 2, 4, 4, 2}});
  const RankLayout layout{plan};
  const std::map<std::string, Partner> roles{
      {"tensor", Partner::tensor_group},      {"context", Partner::context_group},
      {"expert", Partner::expert_group},      {"expert-tensor", Partner::expert_tensor_group},
      {"data", Partner::data_group},          {"expert-data", Partner::expert_data_group},
      {"embedding", Partner::embedding_group}};
  const Workload step = generate_step(problem.model, plan, problem.machine.npu);
  ASSERT_EQ(step.groups.size(), 16 + 16 + 8 + 16 + 4 + 16 + 16);
  for (const Group& group : step.groups) {
    const Partner role = roles.at(group.name.substr(0, group.name.rfind('-')));
    EXPECT_EQ(layout.members(group.ranks.back(), role), group.ranks) << group.name;
  }
}

TEST(ParallelismSearch, ThreadsChangeNothing) {
  Settings settings = plan_settings(kTinyDense, "npus=8 plan.global_batch=8");
  const Found alone = find_plans(settings, {});
  settings.threads = 7;
  const Found together = find_plans(settings, {});
  EXPECT_EQ(choices_and_times(together), choices_and_times(alone));
  EXPECT_TRUE(std::ranges::equal(together.contenders, alone.contenders, {}, &Trial::choices,
                                 &Trial::choices));
}

TEST(ParallelismSearch, WhatIsGivenIsHeld) {
  const Found found =
      find_plans(plan_settings(kTinyDense,
                               "npus=8 plan.global_batch=8 plan.tp=2 plan.vpp=2 plan.zero=3 "
                               "plan.micro_batch=2 plan.recompute=full"),
                 {.hold_zero = true});
  ASSERT_GT(found.best.size(), 1);
  for (const auto& [plan, trial] : found.best) {
    EXPECT_EQ(std::tuple(plan.tp, plan.vpp, plan.zero, plan.micro_batch, plan.recompute),
              std::tuple(2, 2, Zero::weights, 2, Recompute::full));
  }
}

TEST(ParallelismSearch, WithOneSplitLeftItsOwnPlansAreRanked) {
  const Settings settings = plan_settings(
      kTinyDense, "npus=2 plan.global_batch=4 plan.tp=1 plan.cp=1 plan.pp=1 plan.recompute=none");
  const std::vector<Trial> all = try_every_plan(settings);
  const Found found = find_plans(settings, {});
  ASSERT_EQ(found.best.size(), 5);
  for (std::size_t place = 0; place < 5; ++place) {
    EXPECT_EQ(found.best[place].second.choices, all[place].choices);
  }
}

TEST(ParallelismSearch, ARequestWithNoPlanIsRefusedWithItsReason) {
  const auto refusal_of = [](const std::string& more) {
    return testing::refusal(
        [&] { return find_plans(plan_settings(kTinyDense, "npus=4 " + more), {}); });
  };
  EXPECT_THAT(refusal_of("plan.tp=3"), HasSubstr("TP 3 does not divide the model's 4 heads"));
  EXPECT_THAT(refusal_of("plan.dp=3 plan.global_batch=4"), HasSubstr("does not divide into DP 3"));
  EXPECT_THAT(refusal_of("cluster.npu.memory=10MB"), HasSubstr("no plan fits in"));
  // A batch in tokens: only plans with large micro-batches could be simulated.
  EXPECT_THAT(refusal_of("plan.global_batch=4194304"), HasSubstr("lower --global-batch"));
  EXPECT_THAT(refusal_of("timing=replay"), HasSubstr("--timing"));
  EXPECT_THAT(refusal_of("passes=2"), HasSubstr("--passes does not apply"));
}

}  // namespace
}  // namespace astra::parallelism
