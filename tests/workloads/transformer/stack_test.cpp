// What a stack's constants and switches do to a generated step.

#include <cmath>

#include <gtest/gtest.h>

#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/loops.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/roofline.hpp"

namespace astra::testing {
namespace {

/// Of rank 0's nodes.
double stack_step_sum(const Model& model, const Plan& request, std::uint32_t npus,
                      const auto& value_of) {
  const Workload step =
      unrolled(generate_step(model, resolve_on(model, request, npus).plan, h100_machine(npus).npu));
  double sum = 0;
  for (const Node& node : step.programs[0]->nodes) sum += value_of(node);
  return sum;
}

double stack_step_seconds(const Model& model, const Plan& request, std::uint32_t npus) {
  return stack_step_sum(model, request, npus,
                        [](const Node& node) { return to_seconds(node.duration); });
}

double stack_step_bytes(const Model& model, const Plan& request, std::uint32_t npus,
                        ParallelAxis axis) {
  return stack_step_sum(model, request, npus, [&](const Node& node) {
    return node.axis == axis && node.kind == NodeKind::collective
               ? static_cast<double>(node.size.count)
               : 0;
  });
}

TEST(AStack, ScalesArithmeticButNeverPastThePeak) {
  Npu npu{.peak_bf16 = 100e12, .memory_bandwidth = 1'000'000_GBps};
  npu.efficiency = {.matmul = 0.5, .tile = 1, .matmul_ramp = 0, .kernel_overhead = 0us};
  const auto seconds = [&](double speed) {
    return Roofline{npu, {.stack = {.kernel_speed = speed}}}.multiply({1000, 1000, 1000}).seconds;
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
  EXPECT_DOUBLE_EQ(roofline.multiply({1000, 1000, 1000}).seconds, 80e-6);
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
  const double bytes = stack_step_bytes(small_gpt(), plan, 4, ParallelAxis::tensor) +
                       stack_step_bytes(small_gpt(), plan, 4, ParallelAxis::data);
  plan.stack = {.exchange_traffic = 3, .step_overhead = 20ms};

  EXPECT_NEAR(stack_step_seconds(small_gpt(), plan, 4) - plain, 0.02 + (3 * bytes / (0.7 * 3350e9)),
              1e-8);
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
