// What is said of a plan and of its step before anything is simulated.

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/census.hpp"
#include "workloads/launch/launch.hpp"
#include "workloads/launch/write_launch.hpp"
#include "workloads/launch/writers.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"

namespace astra::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(PlanChecks, EveryScheduleMatchesItsSendsThoughItsPassesAreInLoops) {
  using enum PipelineSchedule;
  for (const PipelineSchedule schedule :
       {one_forward_one_backward, gpipe, interleaved, zero_bubble_1p, zero_bubble_2p, zero_bubble_v,
        dualpipe, dualpipe_v}) {
    const Plan plan = complete_plan(
        small_gpt(), {.tp = 2, .pp = 4, .global_batch = 24, .pipeline_schedule = schedule}, 8);
    const Workload step = generate_step(small_gpt(), plan, h100_machine(8).npu);
    ASSERT_FALSE(step.programs.front()->dependencies.loops().empty());
    EXPECT_EQ(refusal([&] { check_matching(step); }), "accepted")
        << name_of(schedule, kPipelineSchedules);
  }
}

TEST(PlanChecks, NoFrameworkObjectsToTheOrderThatLocalStepsNeed) {
  Model model = small_gpt();
  model.experts = 4;
  for (const Framework framework : {Framework::megatron, Framework::torchtitan}) {
    Plan request{
        .pp = 2, .ep = 2, .global_batch = 16, .local_steps = 10, .stack = {.framework = framework}};
    EXPECT_THAT(stack_objections(model, complete_plan(model, request, 8)), IsEmpty());
    request.local_steps = 1;
    request.order = kDataOutermost;
    EXPECT_THAT(stack_objections(model, complete_plan(model, request, 8)),
                Contains(HasSubstr("outermost axis")));
  }
}

TEST(PlanChecks, ATraceOfLocalStepsHasItsShareOfTheOuterExchangesBytes) {
  // Eight layers of 12 x 1024^2 weights, two tables, and 17 norms.
  constexpr double kWeights = (8 * 12 * 1024 * 1024) + (2 * 4096 * 1024) + (17 * 1024);
  Plan plan = complete_plan(small_gpt(), {.tp = 1, .local_steps = 10, .outer_fragments = 5}, 4);
  plan.sites = 2;
  const Workload step = generate_step_for_trace(small_gpt(), plan, h100_machine(4).npu);
  std::vector<double> sizes;
  for (const CollectiveTally& tally : take_census(step).collectives) {
    if (step.groups[tally.group].name.starts_with("site"))
      sizes.push_back(static_cast<double>(tally.size.count));
  }
  // Each of a site's two ranks all-reduces its half of the fp32 differences once in ten steps.
  ASSERT_EQ(sizes.size(), 2U);
  EXPECT_THAT(sizes, ::testing::Each(::testing::DoubleNear(4 * kWeights / 2 / 10, 1)));
}

TEST(PlanChecks, MomentsInBf16TakeAThirdOffTheOptimisersState) {
  const auto state = [](Precision moments) {
    return resolve_on(small_gpt(), {.tp = 1, .optimizer_precision = moments}, 1)
        .memory.stages.front()
        .optimizer;
  };
  EXPECT_EQ(state(Precision::bf16) * 12, state(Precision::fp32) * 8);
}

TEST(PlanChecks, MegatronsTypesOfTheMomentsAreReadAndWritten) {
  const auto read = [](const std::string& more, Warnings& warnings) {
    const Launch launch = read_launch(
        "megatron --num-layers 2 --hidden-size 64 --num-attention-heads 4 --seq-length 8 "
        "--micro-batch-size 1 --vocab-size 128 --bf16 " +
            more,
        1, warnings);
    return plan_of_launch(launch, {}).optimizer_precision;
  };
  Warnings warnings;
  EXPECT_EQ(read("--exp-avg-dtype bf16 --exp-avg-sq-dtype fp16", warnings), Precision::bf16);
  EXPECT_THAT(warnings.list(), IsEmpty());
  EXPECT_EQ(read("--exp-avg-dtype bf16", warnings), Precision::fp32);
  EXPECT_THAT(warnings.list(), Contains(HasSubstr("both moments are kept in fp32")));

  const Plan plan = complete_plan(
      small_gpt(),
      {.optimizer_precision = Precision::bf16, .stack = {.framework = Framework::megatron}}, 1);
  EXPECT_THAT(write_launch(small_gpt(), plan, {8}, h100_machine(1).npu, "")->plan_arguments,
              Contains("--exp-avg-sq-dtype bf16"));
}

TEST(PlanChecks, NameTheLikelyMistakeBehindABatch) {
  EXPECT_THAT(refusal([] { return resolve_on(small_gpt(), {.tp = 1, .global_batch = 32}, 64); }),
              HasSubstr("change --npus"));
  Warnings warnings;
  static_cast<void>(
      resolve_plan(small_gpt(), {.tp = 1, .global_batch = 4'194'304}, h100_machine(64), warnings));
  EXPECT_THAT(warnings.list(), Contains(HasSubstr("for a batch of 4,194,304 tokens, give 8192")));
}

}  // namespace
}  // namespace astra::testing
