// What a stack's constants and switches do to a generated step.

#include <cmath>

#include <gtest/gtest.h>

#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/loops.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/roofline.hpp"
#include "workloads/transformer/step/jitter.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

/// Of rank 0's nodes.
double stack_step_sum(const Model& model, const Plan& request, std::uint32_t npus,
                      const auto& value_of) {
  const Workload step =
      unrolled(generate_step(model, resolve_on(model, request, npus).plan, h100_machine(npus).npu));
  double sum = 0;
  for (const Operation& op : step.programs[0]->ops) sum += value_of(op);
  return sum;
}

double stack_step_seconds(const Model& model, const Plan& request, std::uint32_t npus) {
  return stack_step_sum(model, request, npus,
                        [](const Operation& op) { return to_seconds(op.duration); });
}

double stack_step_bytes(const Model& model, const Plan& request, std::uint32_t npus,
                        ParallelAxis axis) {
  return stack_step_sum(model, request, npus, [&](const Operation& op) {
    return op.axis == axis && op.kind == OpKind::collective ? static_cast<double>(op.size.count)
                                                            : 0;
  });
}

TEST(AStack, ScalesArithmeticButNeverPastThePeak) {
  Npu npu{.peak_bf16 = 100e12, .memory_bandwidth = 1'000'000_GBps};
  npu.efficiency = {.matmul = 0.5, .tile = 1, .matmul_ramp = 0, .kernel_overhead = 0us};
  const auto seconds = [&](double speed) {
    return Roofline{npu, {.stack = {.kernel_speed = speed}}}.gemm({1000, 1000, 1000}).seconds;
  };
  EXPECT_DOUBLE_EQ(seconds(0.5), 80e-6);
  EXPECT_DOUBLE_EQ(seconds(4), 20e-6);
}

TEST(AStack, WithSlowerAttentionMultipliesAsFast) {
  Npu npu{.peak_bf16 = 100e12, .memory_bandwidth = 1'000'000_GBps};
  npu.efficiency = {.matmul = 0.5,
                    .attention = 0.5,
                    .tile = 1,
                    .matmul_ramp = 0,
                    .attention_ramp = 0,
                    .kernel_overhead = 0us};
  const Roofline roofline{npu, {.stack = {.kernel_speed = 0.5, .attention_speed = 0.4}}};
  EXPECT_DOUBLE_EQ(roofline.gemm({1000, 1000, 1000}).seconds, 80e-6);
  EXPECT_DOUBLE_EQ(roofline.attention(2e9, 0, 1000).seconds, 200e-6);
}

TEST(AStack, MakesTheDeviceWaitForASlowerHost) {
  Npu npu = h100_machine(1).npu;
  npu.efficiency.launch_scale = 2;
  const Roofline roofline{npu, {.stack = {.launch_time = 50us}}};
  const auto pass = [&](double device) {
    return device + roofline.wait_for_host({.seconds = device, .launches = 10}).seconds;
  };
  // The host needs 1 ms.
  EXPECT_NEAR(pass(1e-5), 1e-3, 1e-9);
  EXPECT_NEAR(pass(1e-3), std::pow(2, 0.25) * 1e-3, 1e-9);
  EXPECT_NEAR(pass(0.1), 0.1, 1e-9);
}

TEST(AStack, LaunchesEachLocalExpertOnItsOwn) {
  const auto launches = [](std::uint32_t experts, Precision precision) {
    Model model = small_gpt();
    model.experts = experts;
    const Plan plan{
        .tp = 1, .global_batch = 1, .precision = precision, .stack = {.launch_time = 1s}};
    return std::round(stack_step_seconds(model, plan, 1));
  };
  // In 8 layers, two matrices have three multiplies each, and in fp8 two casts each.
  EXPECT_EQ(launches(5, Precision::bf16) - launches(4, Precision::bf16), 8 * 6);
  EXPECT_EQ(launches(5, Precision::fp8) - launches(4, Precision::fp8), 8 * 10);
}

TEST(AStack, ChargesComputeOnceAStepAndForEachByteExchanged) {
  Plan plan{.tp = 2};
  const double plain = stack_step_seconds(small_gpt(), plan, 4);
  // In a group of two, a rank sends half of a gather or a scatter, and all of an all-reduce.
  const double bytes = stack_step_sum(small_gpt(), plan, 4, [](const Operation& op) {
    if (op.kind != OpKind::collective) return 0.0;
    return static_cast<double>(op.size.count) /
           (op.collective == CollectiveKind::all_reduce ? 1 : 2);
  });
  plan.stack = {.exchange_traffic = 3, .step_overhead = 20ms};

  EXPECT_NEAR(stack_step_seconds(small_gpt(), plan, 4) - plain, 0.02 + (3 * bytes / (0.7 * 3350e9)),
              1e-8);
}

TEST(AStack, ChargesTheHostForEachSlotAndForEachSendThatItBlocksOn) {
  const auto growth = [](bool overlaps) {
    Plan plan{.pp = 2, .overlap_pipeline = overlaps};
    const double plain = stack_step_seconds(small_gpt(), plan, 2);
    plan.stack = {.slot_overhead = 1s, .exchange_overhead = 100s};
    return stack_step_seconds(small_gpt(), plan, 2) - plain;
  };
  // The first stage has two passes, a send and a receive for each of 8 micro-batches.
  EXPECT_NEAR(growth(true), 16, 1e-6);
  EXPECT_NEAR(growth(false), 16 + 1600, 1e-6);
}

TEST(AStack, ChargesTheHostForTensorCollectivesOnlyBetweenNodes) {
  const auto growth = [](std::uint32_t tp) {
    Plan plan{.tp = tp, .global_batch = 1, .sequence_parallel = false};
    const double plain = stack_step_seconds(small_gpt(), plan, tp);
    plan.stack.exchange_overhead = 1s;
    return stack_step_seconds(small_gpt(), plan, tp) - plain;
  };
  EXPECT_EQ(growth(8), 0);
  // Four all-reduces in each of 8 layers, and one each for the embedding, the logits and the loss.
  EXPECT_NEAR(growth(16), 35, 1e-6);
}

TEST(AStack, ThatTrimsRecomputationSparesALayersLastMultiply) {
  Model model = small_gpt();
  const auto spared = [&] {
    Plan plan{.tp = 1, .global_batch = 1, .recompute = Recompute::full};
    const auto flops = [](const Operation& op) { return op.flops; };
    const double whole = stack_step_sum(model, plan, 1, flops);
    plan.stack.trims_recompute = true;
    return whole - stack_step_sum(model, plan, 1, flops);
  };
  EXPECT_EQ(spared(), 0);  // The mask of the dropout after it is needed.
  model.dropout = false;
  EXPECT_NEAR(spared(), 8 * 2.0 * 512 * 4096 * 1024, 1);
}

TEST(Jitter, IsTheExpectedExcessOfTheLongestOfExponentialDelays) {
  EXPECT_EQ(excess_of_longest(1), 0);
  EXPECT_DOUBLE_EQ(excess_of_longest(4), 13.0 / 12);
  EXPECT_NEAR(excess_of_longest(17), 2.43955, 2e-4);  // Harmonic numbers, less one.
  EXPECT_NEAR(excess_of_longest(1000), 6.48547, 1e-5);
}

TEST(Jitter, StretchesEachPassAndLeavesTheRanksAlike) {
  const auto one_more_pass = [](double jitter) {
    const auto seconds = [&](std::uint32_t batch) {
      return stack_step_seconds(small_gpt(),
                                {.dp = 4, .global_batch = batch, .stack = {.jitter = jitter}}, 4);
    };
    return seconds(8) - seconds(4);
  };
  EXPECT_NEAR(one_more_pass(0.12) / one_more_pass(0), 1.13, 1e-6);
  const Plan plan = resolve_on(small_gpt(), {.dp = 4, .stack = {.jitter = 0.12}}, 4).plan;
  EXPECT_EQ(generate_step(small_gpt(), plan, h100_machine(4).npu).programs.size(), 1);
}

TEST(APowerLimit, SlowsArithmeticButNotTheMemory) {
  Npu npu{.peak_bf16 = 100e12, .memory_bandwidth = 1'000'000_GBps, .power = 700, .idle_power = 100};
  npu.efficiency = {.matmul = 0.5,
                    .memory = 1,
                    .tile = 1,
                    .matmul_ramp = 0,
                    .kernel_overhead = 0us,
                    .power_exponent = 0.5};
  const auto held_to = [&](double watts) {
    npu.power_limit = watts;
    return Roofline{npu, {}};
  };
  // 150 W of the 600 W above idle give half of the clock.
  EXPECT_DOUBLE_EQ(held_to(250).gemm({1000, 1000, 1000}).seconds, 80e-6);
  EXPECT_DOUBLE_EQ(held_to(250).stream(1e15).seconds, 1);
  EXPECT_DOUBLE_EQ(held_to(900).gemm({1000, 1000, 1000}).seconds, 40e-6);
  EXPECT_THROW((void)held_to(100), InputError);
  npu.power = 0;
  EXPECT_THROW((void)held_to(500), InputError);
}

TEST(MasterGradients, TakeThePlaceOfTheActivationsWhileTheOptimiserRuns) {
  Plan plan{.tp = 1, .recompute = Recompute::full, .gradient_precision = Precision::fp16};
  plan.stack.master_gradients = true;
  const StageMemory stage = resolve_on(small_gpt(), plan, 1).memory.stages.front();
  // Megatron's 20 bytes a weight: 2 + 2, 12 of the optimiser's state, and 4 of the copy.
  EXPECT_NEAR(static_cast<double>(stage.total().count),
              10 * static_cast<double>(stage.weights.count), 16);
}

TEST(APlansMemory, IsNearTheEdgeWithinATenthOfTheNpus) {
  const auto is_near = [](Bytes required, Bytes capacity) {
    return MemoryUse{.required = required}.is_near_edge({.memory = capacity});
  };
  EXPECT_FALSE(is_near(71_GiB, 80_GiB));
  EXPECT_TRUE(is_near(73_GiB, 80_GiB));
  EXPECT_TRUE(is_near(87_GiB, 80_GiB));
  EXPECT_FALSE(is_near(89_GiB, 80_GiB));
  EXPECT_FALSE(is_near(0_B, 0_B));
}

TEST(ExpertDispatchByNode, SendsATokenOnceToEachPlaceThatHasOneOfItsExperts) {
  Model model = small_gpt();
  model.experts = 16;
  const auto share = [&](std::uint32_t ep) {
    Plan plan{.ep = ep, .global_batch = ep, .expert_node_ranks = std::min(ep, 8U)};
    const double plain = stack_step_bytes(model, plan, ep, ParallelAxis::expert);
    plan.expert_dispatch = ExpertDispatch::per_node;
    return stack_step_bytes(model, plan, ep, ParallelAxis::expert) / plain;
  };
  // The second of two experts is with the first on its node in 7 cases of 15, or its rank in 3.
  // On two nodes those 7 are forwarded, as 7 in 8 parts of an all-to-all in the node.
  EXPECT_NEAR(share(16), (2 - (7 / 15.0) + (8 / 15.0)) / 2, 1e-6);
  EXPECT_NEAR(share(4), (2 - (3 / 15.0)) / 2, 1e-6);
}

TEST(Fp8Parameters, SaveTwoBytesOfMemoryAndOneOfTrafficForEachWeightOfALayer) {
  constexpr double kLayerWeights = 8 * 12 * 1024 * 1024;
  const Plan plain{.dp = 2, .precision = Precision::fp8};
  Plan lean = plain;
  lean.fp8_parameters = true;

  EXPECT_NEAR(static_cast<double>(resolve_on(small_gpt(), plain, 2).memory.peak().count -
                                  resolve_on(small_gpt(), lean, 2).memory.peak().count),
              2 * kLayerWeights, 2);
  EXPECT_NEAR(stack_step_bytes(small_gpt(), plain, 2, ParallelAxis::data) -
                  stack_step_bytes(small_gpt(), lean, 2, ParallelAxis::data),
              kLayerWeights, 16);
}

}  // namespace
}  // namespace astra::testing
