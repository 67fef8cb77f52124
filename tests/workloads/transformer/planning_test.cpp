#include <numeric>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"
#include "workloads/transformer/step/layer_split.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// In layers: an embedding of a tenth, and a loss of this many.
PerBlock with_loss_of(double layers) { return {0.1, layers, 1}; }

std::vector<std::uint32_t> layers_by_chunk(const Model& model, const Plan& plan,
                                           const PerBlock& times) {
  const Plan whole = complete_plan(model, {}, 1);
  const BlockOrder order = build_blocks(model, whole, {h100_machine(1).npu, whole});
  return workloads::layers_by_chunk(order, plan, times);
}

TEST(LayerSplit, SparesTheChunksThatHaveTheEmbeddingAndTheLoss) {
  const auto layers =
      layers_by_chunk(preset_model("llama3-405b"), {.pp = 16, .vpp = 1}, with_loss_of(0.6));
  EXPECT_EQ(describe_layers(layers), "7, 14 x 8, 7");
  EXPECT_THAT(layers_by_chunk(small_gpt(), {.pp = 5, .vpp = 2}, with_loss_of(1)),
              ElementsAre(0, 1, 1, 1, 1, 1, 1, 1, 1, 0));
  EXPECT_THAT(
      layers_by_chunk(small_gpt(), {.pp = 3, .vpp = 1, .last_chunk_layers = 1}, with_loss_of(1)),
      ElementsAre(3, 4, 1));
}

TEST(LayerSplit, IsEvenOnlyIfThatIsNearlyAsGoodOrIsAskedFor) {
  Plan plan{.pp = 2, .vpp = 1};
  EXPECT_THAT(layers_by_chunk(small_gpt(), plan, with_loss_of(2)), ElementsAre(5, 3));
  // 4 + 1.15 is 1% more than 5 + 0.1.
  EXPECT_THAT(layers_by_chunk(small_gpt(), plan, with_loss_of(1.15)), Each(4));
  plan.layer_split = LayerSplit::even;
  EXPECT_THAT(layers_by_chunk(small_gpt(), plan, with_loss_of(2)), Each(4));
}

TEST(LayerSplit, CountsPredictionLayersAndCheapDenseOnes) {
  Model model = preset_model("deepseek-v3");
  model.prediction_layers = 1;
  // 58 expert layers, 3 dense ones of a third, and 3 more at the end: 62.1 over 16 stages.
  const auto layers = layers_by_chunk(model, {.pp = 16, .vpp = 1}, {0.1, 1, 1.0 / 3, 1, 1});
  EXPECT_EQ(layers.back(), 1);
  EXPECT_THAT(std::span(layers).subspan(1), Each(::testing::Le(4)));
}

TEST(LayerSplit, NoOtherSplitHasALessBusyStage) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random{seed};
    Model model = small_gpt();
    model.layers = 4 + (3 * random.below(6));  // Three stages never divide them.
    const double first = random.below(20) / 10.0;
    const double last = random.below(60) / 10.0;
    const auto busiest = [&](double one, double two, double three) {
      return std::max({one + first, two, three + last});
    };
    double least = 1e9;
    for (std::uint32_t one = 0; one < model.layers; ++one) {
      for (std::uint32_t two = 1; one + two <= model.layers; ++two) {
        least = std::min(least, busiest(one, two, model.layers - one - two));
      }
    }
    const auto layers = layers_by_chunk(model, {.pp = 3, .vpp = 1}, {first, last, 1});
    EXPECT_EQ(std::reduce(layers.begin(), layers.end()), model.layers);
    EXPECT_NEAR(busiest(layers[0], layers[1], layers[2]), least, 1e-9) << seed;
  }
}

TEST(LayerSplit, EvensOutTheStagesOfAVOrAMirroredPipeline) {
  // The first stage has both the embedding and the loss: 0.1 + 2 + 3, against 6.
  for (const Plan& plan :
       {Plan{.pp = 2, .vpp = 2, .pipeline_schedule = PipelineSchedule::zero_bubble_v},
        Plan{.pp = 4, .vpp = 1, .pipeline_schedule = PipelineSchedule::dualpipe}}) {
    const auto layers = layers_by_chunk(small_gpt(), plan, with_loss_of(3));
    EXPECT_EQ(layers[1] + layers[2], 6);
    EXPECT_EQ(layers[0] + layers[3], 2);
  }
}

std::vector<std::string> megatron_warnings(const char* model, Plan request, std::uint32_t npus) {
  request.stack = {.name = "megatron", .framework = Framework::megatron};
  Machine machine = h100_machine(npus);
  machine.npu.memory = {};
  Warnings warnings;
  static_cast<void>(resolve_plan(preset_model(model), request, machine, warnings));
  return warnings.list();
}

TEST(StackRules, APlanThatMegatronWouldNotStartIsResolvedWithTheReason) {
  const auto says = [](const char* reason) { return ElementsAre(HasSubstr(reason)); };
  const auto dense = [](const Plan& plan) { return megatron_warnings("llama3-8b", plan, 8); };
  EXPECT_THAT(dense({.pp = 4, .vpp = 2, .global_batch = 8}), ElementsAre());
  EXPECT_THAT(dense({.pp = 4, .vpp = 2, .global_batch = 6}), says("4 stages, and has 3"));
  EXPECT_THAT(dense({.pp = 2, .vpp = 2, .overlap_pipeline = false}), says("on two stages"));
  EXPECT_THAT(dense({.pp = 2, .zero = Zero::gradients}), says("ZeRO 2 does not go"));
  EXPECT_THAT(dense({.pp = 1, .zero = Zero::gradients}), ElementsAre());
  EXPECT_THAT(dense({.cp = 4, .seq_len = 1028}), says("2 x CP 4"));
  EXPECT_THAT(
      megatron_warnings("llama3-8b",
                        {.tp = 4, .cp = 4, .context_exchange = ContextExchange::all_to_all}, 16),
      says("a rank's 2 KV heads"));
  EXPECT_THAT(megatron_warnings("mixtral-8x7b", {.pp = 2, .ep = 4, .order = kDataOutermost}, 8),
              says("outermost"));
}

TEST(StackRules, WhatALaunchMustSayIsAmongTheAssumptions) {
  const Stack megatron{.framework = Framework::megatron};
  const auto assumed = [](const char* model, const Plan& request) {
    return resolve_on(preset_model(model), request, 8).assumptions;
  };
  EXPECT_THAT(
      assumed("llama3-8b", {.tp = 2, .pp = 4, .vpp = 2, .global_batch = 9, .stack = megatron}),
      Contains(HasSubstr("microbatch_group_size_per_vp_stage of 5")));
  EXPECT_THAT(assumed("mixtral-8x7b", {.tp = 2, .ep = 4}), Contains(HasSubstr("give --etp 2")));
  EXPECT_THAT(assumed("mixtral-8x7b", {.tp = 2, .ep = 4, .etp = 1}), Each(Not(HasSubstr("ETP"))));
}

TEST(PipelineSends, AreWholeWithoutSequenceParallelismUnlessTheStackScattersThem) {
  const auto sent = [](bool scatters) {
    const Plan request{
        .tp = 4, .pp = 2, .sequence_parallel = false, .scatter_activations = scatters};
    const Workload step =
        generate_step(small_gpt(), resolve_on(small_gpt(), request, 8).plan, h100_machine(8).npu);
    return std::ranges::find(step.programs[0]->ops, OpKind::send, &Operation::kind)->size.count;
  };
  EXPECT_EQ(sent(false), 2 * 512 * 1024);
  EXPECT_EQ(sent(true), 2 * 512 * 1024 / 4);
}

TEST(RequiredMemory, AddsTheRuntimeEachGroupsBuffersAndFragmentation) {
  const Stack stack{.runtime_memory = 1_GiB, .group_memory = 512_MiB, .fragmentation = 0.25};
  const Plan plan = complete_plan(small_gpt(), {.tp = 2, .dp = 4, .stack = stack}, 8);
  EXPECT_EQ(required_memory(small_gpt(), plan, 40_GiB, 16_GiB), 46_GiB);  // 40 + 4 + 1 + 1.

  Machine machine = h100_machine(8);
  machine.npu.memory = memory_use(small_gpt(), plan, machine.npu).peak() + 1_GiB;
  Warnings warnings;
  EXPECT_FALSE(resolve_plan(small_gpt(), plan, machine, warnings).fits);
}

}  // namespace
}  // namespace astra::testing
