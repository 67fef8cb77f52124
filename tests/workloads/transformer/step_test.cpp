#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "astra_core/hash.hpp"
#include "tests/support/refusal.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "tests/workloads/transformer/list_scheduler.hpp"
#include "workloads/loops.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// One micro-batch of `small_gpt` between layers, in bytes, and all of that model's weights.
constexpr double kStream = 2 * 512 * 1024;
constexpr double kSmallWeights = (8 * 12 * 1024 * 1024) + (2 * 4096 * 1024) + (17 * 1024);

Workload step_on(const Model& model, const Plan& request, std::uint32_t npus) {
  return unrolled(
      generate_step(model, resolve_on(model, request, npus).plan, h100_machine(npus).npu));
}

const Program& program_at(const Workload& step, Rank rank) {
  return *step.programs[step.ranks[rank].program];
}

/// The sizes of a rank's collectives and sends along an axis.
double axis_bytes(const Workload& step, Rank rank, ParallelAxis axis) {
  double bytes = 0;
  for (const Operation& op : program_at(step, rank).ops) {
    if (op.axis == axis && op.kind != OpKind::receive) {
      bytes += static_cast<double>(op.size.count);
    }
  }
  return bytes;
}

double flops_at(const Workload& step, Rank rank) {
  double flops = 0;
  for (const Operation& op : program_at(step, rank).ops) flops += op.flops;
  return flops;
}

std::vector<Rank> group_ranks(const Workload& step, std::string_view name) {
  const auto group = std::ranges::find(step.groups, name, &Group::name);
  return group == step.groups.end() ? std::vector<Rank>{} : group->ranks;
}

Model small_moe() {
  Model model = small_gpt();
  model.experts = 8;
  return model;
}

TEST(GeneratedTraffic, OfTensorParallelismIsFourAllReducesALayer) {
  const Plan plan{.tp = 4, .global_batch = 1, .sequence_parallel = false};
  // One more each for the embedding and the logits, and three fp32 values a token for the loss.
  EXPECT_EQ(axis_bytes(step_on(small_gpt(), plan, 4), 0, ParallelAxis::tensor),
            (((4 * 8) + 2) * kStream) + (12 * 512));
}

TEST(GeneratedTraffic, OfSequenceParallelismIsSixGathersAndFourScattersALayer) {
  Plan plan{.tp = 4, .global_batch = 1};
  const auto bytes = [&] {
    return axis_bytes(step_on(small_gpt(), plan, 4), 0, ParallelAxis::tensor);
  };
  const double plain = bytes();
  EXPECT_EQ(plain, (((10 * 8) + 2 + 3) * kStream) + (12 * 512));
  plan.recompute = Recompute::full;
  EXPECT_EQ(bytes() - plain, 4 * 8 * kStream);
}

TEST(GeneratedTraffic, OfDataParallelismFollowsTheStageOfZero) {
  const auto bytes_a_weight = [](Zero zero, bool overlap) {
    const Plan plan{.dp = 4,
                    .global_batch = 12,
                    .zero = zero,
                    .overlap_gradients = overlap,
                    .overlap_parameters = overlap};
    return axis_bytes(step_on(small_gpt(), plan, 4), 0, ParallelAxis::data) / kSmallWeights;
  };
  // Three micro-batches; 4 bytes a gradient and 2 a weight.
  for (const bool overlap : {false, true}) {
    EXPECT_EQ(bytes_a_weight(Zero::none, overlap), 4);
    EXPECT_EQ(bytes_a_weight(Zero::optimizer, overlap), 4 + 2);
    EXPECT_EQ(bytes_a_weight(Zero::gradients, overlap), (3 * 4) + 2);
    EXPECT_EQ(bytes_a_weight(Zero::weights, overlap), 3 * (4 + 2 + 2));
  }
}

TEST(GeneratedTraffic, OfAPipelineIsTheResidualStreamAtEachChunksEnds) {
  const Workload step = step_on(small_gpt(), {.tp = 2, .pp = 4, .vpp = 2, .global_batch = 8}, 8);
  EXPECT_EQ(axis_bytes(step, 2, ParallelAxis::pipeline), 8 * 2 * 2 * kStream / 2);
  EXPECT_EQ(axis_bytes(step, 0, ParallelAxis::pipeline), 8 * 3 * kStream / 2);
}

TEST(GeneratedTraffic, OfContextParallelismIsKeysAndValuesOrAllFourTensors) {
  Plan plan{.cp = 4, .global_batch = 1};
  // Three hops of a quarter of K and V forward; twice that backward.
  EXPECT_EQ(axis_bytes(step_on(small_gpt(), plan, 4), 0, ParallelAxis::context),
            8 * 3 * 3 * 2 * kStream / 4);
  plan.context_exchange = ContextExchange::all_to_all;
  EXPECT_EQ(axis_bytes(step_on(small_gpt(), plan, 4), 0, ParallelAxis::context),
            8 * 2 * 4 * kStream / 4);
}

TEST(GeneratedTraffic, OfExpertsIsFourAllToAllsOfEachTokensCopies) {
  EXPECT_EQ(
      axis_bytes(step_on(small_moe(), {.ep = 4, .global_batch = 4}, 4), 0, ParallelAxis::expert),
      8 * 4 * 2 * kStream);
  // Two ranks that split an expert also gather both ranks' tokens, and scatter the results.
  EXPECT_EQ(axis_bytes(step_on(small_moe(), {.ep = 2, .etp = 2, .global_batch = 4}, 4), 0,
                       ParallelAxis::expert),
            8 * 4 * (1 + 2) * 2 * kStream);
}

TEST(GeneratedStep, ExecutesTheModelsFlopsOnAnyPlan) {
  const std::vector<std::pair<const char*, Plan>> cases{
      {"llama3-8b", {.tp = 2, .pp = 4, .cp = 2, .vpp = 3}},
      {"gpt3-175b", {.tp = 8, .pp = 2, .sequence_parallel = false}},
      {"mixtral-8x7b", {.tp = 4, .ep = 4, .etp = 2, .expert_imbalance = 0.5}},
      {"deepseek-v3", {.tp = 2, .pp = 4, .ep = 4}}};
  for (auto [name, plan] : cases) {
    Model model = preset_model(name);
    model.prediction_layers = model.latent() ? 1 : 0;
    plan.global_batch = 4;
    const Workload step = step_on(model, plan, 16);
    double flops = 0;
    for (Rank rank = 0; rank < 16; ++rank) flops += flops_at(step, rank);
    // FlashAttention computes the scores again, which adds a sixth to attention.
    const double all = flops_per_token(model, model.seq_len);
    const double expected = 4.0 * model.seq_len * (all + ((all - flops_per_token(model, 0)) / 6));
    EXPECT_NEAR(flops / expected, 1, 1e-9) << name;
  }
}

TEST(GeneratedStep, IsOneNodeOnOneNpu) {
  const Workload step = step_on(small_gpt(), {.dp = 1}, 1);
  EXPECT_EQ(program_at(step, 0).ops.size(), 1);
  EXPECT_TRUE(step.groups.empty());
}

TEST(GeneratedStep, GivesTheBusiestExpertsASecondProgram) {
  const Workload even = step_on(small_moe(), {.ep = 4, .global_batch = 4}, 4);
  const Workload uneven =
      step_on(small_moe(), {.ep = 4, .global_batch = 4, .expert_imbalance = 0.75}, 4);
  EXPECT_EQ(even.programs.size(), 1);
  EXPECT_EQ(uneven.programs.size(), 2);
  const double experts = 6.0 * 8 * (2 * 512) * (8 * 1024 * 1024);  // 8 h^2 weights a copy.
  EXPECT_EQ(flops_at(uneven, 0) - flops_at(even, 0), 0.75 * experts);
  EXPECT_EQ(flops_at(uneven, 3) - flops_at(even, 3), -0.25 * experts);
}

TEST(GeneratedStep, IsRefusedBeforeItGrowsHuge) {
  EXPECT_THAT(refusal([] {
                return step_on(
                    preset_model("llama3-405b"),
                    {.tp = 8, .global_batch = 9999, .zero = Zero::weights, .prefetch = 2}, 8);
              }),
              HasSubstr("--global-batch"));
}

TEST(GeneratedGroups, FollowTheOrderOfTheAxes) {
  Plan plan{.tp = 2, .pp = 2, .dp = 2, .cp = 2, .ep = 4};
  const Workload usual = step_on(small_moe(), plan, 16);
  EXPECT_THAT(group_ranks(usual, "tensor-1"), ElementsAre(2, 3));
  EXPECT_THAT(group_ranks(usual, "data-1"), ElementsAre(1, 3, 5, 7));
  EXPECT_THAT(group_ranks(usual, "expert-2"), ElementsAre(8, 9, 10, 11));
  EXPECT_THAT(group_ranks(usual, "expert-data-0"), ElementsAre(0, 4));

  std::swap(plan.order[3], plan.order[4]);  // Data parallelism outermost.
  const Workload swapped = step_on(small_moe(), plan, 16);
  EXPECT_THAT(group_ranks(swapped, "data-1"), ElementsAre(1, 3, 9, 11));
  EXPECT_EQ(swapped.ranks[4].program, 1);
}

/// Idle time over busy time, with free communication and layers as the only work.
double bubble_of(Plan plan, std::uint32_t micro_batches) {
  Model model = small_gpt();
  model.vocabulary = 1;
  plan.pp = 4;
  plan.global_batch = micro_batches;
  const Workload step = step_on(model, plan, 4);
  const auto flops = [](Rank, const Operation& op) { return op.flops; };
  return (ListScheduler::play(step, {.seconds = flops}).value() / flops_at(step, 1)) - 1;
}

TEST(PipelineBubble, IsStagesLessOneOverMicroBatchesAndChunks) {
  EXPECT_NEAR(bubble_of({.pipeline_schedule = PipelineSchedule::gpipe}, 8), 3.0 / 8, 1e-3);
  EXPECT_NEAR(bubble_of({}, 8), 3.0 / 8, 1e-3);
  EXPECT_NEAR(bubble_of({}, 2), 3.0 / 2, 1e-3);
  EXPECT_NEAR(bubble_of({.vpp = 2}, 8), 3.0 / 16, 1e-3);
  EXPECT_NEAR(bubble_of({.vpp = 2}, 11), 3.0 / 22, 1e-3);
}

TEST(PipelineBubble, OfTheSchedulesThatSplitTheBackwardPassIsTheirFormulas) {
  using enum PipelineSchedule;
  // In FLOPs of a layer for one token: attention's backward pass is all of the input's gradient.
  constexpr double kWeight = 2.0 * 12 * 1024 * 1024;
  constexpr double kAttention = 2.0 * 512 * 1024;
  constexpr double kForward = kWeight + kAttention;
  constexpr double kInput = kWeight + (2.5 * kAttention);
  constexpr double kStep = 16 * (kForward + kInput + kWeight);
  const auto bubble = [](PipelineSchedule schedule) {
    return bubble_of({.pipeline_schedule = schedule}, 16);
  };
  EXPECT_NEAR(bubble(zero_bubble_1p), 3 * (kForward + kInput - kWeight) / kStep, 0.025);
  EXPECT_LT(bubble(zero_bubble_2p), 0.025);
  EXPECT_NEAR(bubble(zero_bubble_v), 3 * (kForward + kInput - kWeight) / 2 / kStep, 0.003);
  EXPECT_NEAR(bubble(dualpipe), (kForward + (2 * kInput) - kWeight) / kStep, 0.003);
}

/// The share of an axis's traffic that lengthens the step, on links that compute far outlasts.
double exposed_share(const Model& model, const Plan& plan, ParallelAxis axis) {
  constexpr double kSecondsAByte = 1e-15;
  const Workload step = step_on(model, plan, 2);
  const auto time = [&](double price) {
    const auto seconds = [&](Rank, const Operation& op) {
      return op.axis == axis ? price * static_cast<double>(op.size.count) : to_seconds(op.duration);
    };
    return ListScheduler::play(step, {.seconds = seconds}).value();
  };
  return (time(kSecondsAByte) - time(0)) / (kSecondsAByte * axis_bytes(step, 0, axis));
}

TEST(GeneratedOverlap, HidesWhatItsSwitchSaysAndNothingWithout) {
  const auto tensor = [](TensorOverlap overlap) {
    return exposed_share(small_gpt(), {.tp = 2, .overlap_tensor = overlap}, ParallelAxis::tensor);
  };
  // Of 85 collectives, the embedding's 2 are always exposed; 4 a layer and 2 for the logits have an
  // independent multiply. Half of those gather an input again, which always runs in the background.
  EXPECT_NEAR(tensor(TensorOverlap::none), 68.0 / 85, 1e-3);
  EXPECT_NEAR(tensor(TensorOverlap::backward), 51.0 / 85, 1e-3);
  EXPECT_NEAR(tensor(TensorOverlap::full), 2.0 / 85, 1e-3);

  EXPECT_NEAR(exposed_share(small_moe(), {.ep = 2}, ParallelAxis::expert), 1, 1e-3);
  EXPECT_NEAR(exposed_share(small_moe(), {.ep = 2, .overlap_experts = true}, ParallelAxis::expert),
              0, 1e-3);

  // With a bucket a block, only the embedding's gather and reduction have nothing to hide behind.
  const auto data = [](Zero zero, bool gradients, bool parameters) {
    const Plan plan{.dp = 2,
                    .global_batch = 2,
                    .zero = zero,
                    .bucket_size = 1_B,
                    .overlap_gradients = gradients,
                    .overlap_parameters = parameters};
    return exposed_share(small_gpt(), plan, ParallelAxis::data);
  };
  constexpr double kEmbedding = 4096 * 1024 / kSmallWeights;
  EXPECT_NEAR(data(Zero::optimizer, false, false), 1, 1e-3);
  EXPECT_NEAR(data(Zero::optimizer, true, false), ((4 * kEmbedding) + 2) / 6, 1e-3);
  EXPECT_NEAR(data(Zero::optimizer, true, true), kEmbedding, 1e-3);
  EXPECT_NEAR(data(Zero::weights, false, false), 1, 1e-3);
  EXPECT_NEAR(data(Zero::weights, true, true), kEmbedding * 6 / 8, 1e-3);
}

/// From `least` to `most`, at any size of test.
std::uint32_t any_count(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}
bool any_switch() { return any_count(0, 1) == 1; }

Model any_model() {
  Model model = any_switch() ? small_gpt() : small_moe();
  model.layers = any_count(1, 6);
  model.dense_layers = any_count(0, model.layers - 1);
  model.shared_experts = any_count(0, 1);
  model.prediction_layers = any_count(0, 1);
  model.kv_heads = any_switch() ? 1 : 16;
  model.kv_rank = 64 * any_count(0, 1);
  model.tied_embeddings = any_switch();
  return model;
}

Plan any_plan(const Model& model) {
  Plan plan{
      .tp = any_count(1, 2), .pp = any_count(1, 3), .dp = any_count(1, 2), .cp = any_count(1, 2)};
  if (model.experts > 0) {
    plan.ep = std::min(1U << any_count(0, 2), plan.stage_ranks());
    plan.etp = std::min(any_count(1, 2), plan.stage_ranks() / plan.ep);
  }
  plan.vpp = plan.pp > 1 ? any_count(1, std::max((model.layers + 2) / plan.pp, 1U)) : 1;
  plan.global_batch = plan.dp * any_count(1, 7);
  plan.recompute = static_cast<Recompute>(any_count(1, 3));
  plan.selective_parts = any_count(1, 31);
  plan.zero = static_cast<Zero>(any_count(0, 3));
  plan.pipeline_schedule = static_cast<PipelineSchedule>(any_count(0, plan.pp == 1 ? 4 : 7));
  if (vpp_of_schedule(plan) > 0) plan.vpp = 0;
  plan.overlap_micro_batches = any_switch();
  plan.shard_size = any_count(0, plan.dp);
  plan.keep_weights = static_cast<KeepWeights>(any_count(0, 2));
  plan.keep_gradients = any_switch();
  plan.gradient_exchange = static_cast<GradientExchange>(any_count(0, 1));
  plan.offload = any_count(0, plan.zero == Zero::weights ? 7 : 3);
  plan.expert_dispatch = static_cast<ExpertDispatch>(any_count(0, 1));
  plan.expert_node_ranks = plan.ep == 4 ? 2 : 0;
  plan.sequence_parallel = model.experts > 0 || any_switch();
  plan.context_exchange = static_cast<ContextExchange>(any_count(0, 1));
  plan.expert_imbalance = any_count(0, 2) / 2.0;
  for (std::uint32_t i = 1; i < 5; ++i) std::swap(plan.order[i], plan.order[any_count(0, i)]);
  plan.bucket_size = any_switch() ? 1_B : 64_MiB;
  plan.prefetch = any_count(0, 3);
  plan.overlap_gradients = any_switch();
  plan.overlap_parameters = any_switch();
  plan.overlap_tensor = static_cast<TensorOverlap>(any_count(0, 2));
  plan.overlap_experts = any_switch();
  plan.overlap_pipeline = any_switch();
  return plan;
}

/// Times that vary a thousandfold from node to node, so that ranks overtake each other.
bool finishes_at_random_speeds(const Workload& step, bool single_stream, std::uint64_t seed) {
  std::uint64_t draws = 0;
  const auto seconds = [&](Rank, const Operation&) {
    return std::pow(1000, uniform(seed, draws++));
  };
  return ListScheduler::play(step, {single_stream, seconds}).has_value();
}

TEST(GeneratedStep, NeverDeadlocksWithOneStreamOrMany) {
  EXPECT_TRUE(rc::check([] {
    const Model model = any_model();
    const Plan plan = complete_plan(model, any_plan(model), 24);
    RC_PRE(is_possible(model, plan, 24));
    const Workload step = unrolled(generate_step(model, plan, h100_machine(24).npu));
    RC_LOG() << describe_plan(plan);
    for (const Group& group : step.groups) RC_ASSERT(group.ranks.size() > 1U);
    RC_ASSERT(finishes_at_random_speeds(step, any_switch(), any_count(0, 1000)));
  }));
}

TEST(GeneratedStep, InterleavesAnyNumberOfMicroBatchesWithoutDeadlock) {
  Model model = small_gpt();
  model.layers = 21;
  for (const std::uint32_t stages : {2U, 4U, 7U}) {
    for (std::uint32_t batch = 1; batch <= 3 * stages; ++batch) {
      const Workload step = step_on(model, {.pp = stages, .vpp = 3, .global_batch = batch}, stages);
      EXPECT_TRUE(finishes_at_random_speeds(step, true, batch)) << stages << " x " << batch;
    }
  }
}

}  // namespace
}  // namespace astra::testing
