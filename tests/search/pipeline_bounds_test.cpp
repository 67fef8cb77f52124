// The cheap bounds that spare a plan search the play of a pipeline replica.

#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "simulation/planning/step_bounds.hpp"
#include "tests/search/plan_cases.hpp"

namespace astra::simulation::parallelism {
namespace {

double placed_pipeline_of(const std::string& more, const Choices& choices) {
  const PosedSearch posed{plan_settings(
      kTinyDense,
      "npus=2 plan.global_batch=8 stack.jitter=0 cluster.npu.efficiency.launch_scale=1 "
      "stack.exchange_overhead=0us " +
          more)};
  WorkMeter meter;
  return StepBounds{posed.problem, posed.space, meter}.placed_pipeline(choices);
}

TEST(PipelineBound, CountsTheHostsWaitInEverySlotOfTheSlowestStage) {
  // The second stage is twice as slow. It has 8 micro-batches of 2 slots in each of 2 chunks, and
  // waits for one micro-batch's 2 slots on the first stage.
  const Choices interleaved{.split = {.pp = 2}, .vpp = 2};
  EXPECT_NEAR(placed_pipeline_of("slow_npus=1=0.5 stack.slot_overhead=11ms", interleaved) -
                  placed_pipeline_of("slow_npus=1=0.5 stack.slot_overhead=10ms", interleaved),
              ((2 * 8 * 2 * 2) + 2) * 1e-3, 1e-7);
}

TEST(PipelineBound, IsNoMoreThanTheSimulatedTimeWhereTheHostOrItsLinkLimitsTheStep) {
  constexpr int kCases = 60;
  int close = 0;
  for (int seed = 0; seed < kCases; ++seed) {
    Random random{static_cast<std::uint64_t>(seed)};
    const std::string drawn =
        "stack.framework=any npus=4 plan.tp=1 plan.cp=1 plan.micro_batch=1 plan.recompute=none " +
        draw_settings(random,
                      {{"plan.pp=1", "plan.pp=2", "plan.pp=2", "plan.pp=4"},
                       {"plan.global_batch=4", "plan.global_batch=16"},
                       {"stack.slot_overhead=3ms", "stack.exchange_overhead=3ms",
                        "plan.offload=activations cluster.npu.host_bandwidth=2GB/s",
                        "plan.offload=activations cluster.npu.host_bandwidth=100GB/s"},
                       {"", "plan.overlap_pipeline=false", "plan.overlap_micro_batches=true"},
                       {"", "plan.bucket_size=1MiB"},
                       {"", "slow_npus=1=0.5", "host_scale=0.2"}});
    const Settings settings = plan_settings(seed % 3 == 0 ? kTinyExperts : kTinyDense, drawn);
    const PosedSearch posed{settings};
    const std::vector<Choices> plans = posed.plans();
    const Choices choices = plans[random.below(size32(plans))];
    SCOPED_TRACE(drawn + describe_plan(posed.space.plan(choices)));
    const double time = to_seconds(simulate_with(settings, posed.space.plan(choices)).time());

    WorkMeter meter;
    StepBounds bounds{posed.problem, posed.space, meter};
    const double bound = std::max(
        {bounds.pipeline(choices), bounds.placed_pipeline(choices), bounds.slots(choices)});
    EXPECT_LE(bound, time);
    close += bound > 0.7 * time ? 1 : 0;
  }
  EXPECT_GT(close, kCases / 4) << "a bound that is seldom close prunes little";
}

TEST(SlotsBound, SeesThatFewMicroBatchesLeaveDualPipeNothingToPair) {
  // The all-to-alls are slow, and one micro-batch each way cannot hide them.
  const Settings settings = plan_settings(
      kTinyExperts,
      "stack.framework=any npus=4 plan.global_batch=4 plan.pipeline_schedule=dualpipe plan.pp=2 "
      "model.layers=4 plan.ep=2 cluster.network.nvlink.bandwidth=5GB/s");
  const PosedSearch posed{settings};
  const Choices choices{.split = {.pp = 2, .dp = 2, .ep = 2}};
  WorkMeter meter;
  StepBounds bounds{posed.problem, posed.space, meter};
  EXPECT_GT(bounds.slots(choices), bounds.placed_pipeline(choices));
  EXPECT_LE(bounds.slots(choices),
            to_seconds(simulate_with(settings, posed.space.plan(choices)).time()));
}

TEST(SlotsBound, SeesThatStoresAndLoadsDoNotOverlap) {
  // On so slow a link, the step is nearly all copies, as many each way.
  const Settings settings =
      plan_settings(kTinyDense,
                    "stack.framework=any npus=1 plan.global_batch=8 plan.offload=activations "
                    "plan.bucket_size=1MiB cluster.npu.host_bandwidth=10MB/s");
  const PosedSearch posed{settings};
  WorkMeter meter;
  EXPECT_NEAR(StepBounds(posed.problem, posed.space, meter).slots({}) /
                  to_seconds(simulate_with(settings, posed.space.plan({})).time()),
              1, 0.03);
}

}  // namespace
}  // namespace astra::simulation::parallelism
