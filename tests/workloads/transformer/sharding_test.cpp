// Sharding groups, offloading and the new schedules, in the generated step and in its memory.

#include <algorithm>
#include <map>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "tests/support/refusal.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "tests/workloads/transformer/list_scheduler.hpp"
#include "workloads/loops.hpp"
#include "workloads/pipeline/table_file.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

/// All the weights of `small_gpt`.
constexpr double kAllWeights = (8 * 12 * 1024 * 1024) + (2 * 4096 * 1024) + (17 * 1024);

Workload looped_step(const Model& model, const Plan& request, std::uint32_t npus) {
  return generate_step(model, resolve_on(model, request, npus).plan, h100_machine(npus).npu);
}

/// What rank 0 exchanges and copies, in bytes for each of the model's weights: by the name of the
/// node, and after it that of its group.
std::map<std::string, double> moved_by(const Plan& plan, std::uint32_t npus) {
  const Workload step = unrolled(looped_step(small_gpt(), plan, npus));
  const Program& program = *step.programs.front();
  std::map<std::string, double> bytes;
  for (const Operation& op : program.ops) {
    if (op.kind != OpKind::collective && op.kind != OpKind::copy) continue;
    std::string name = program.names[op.name];
    if (op.kind == OpKind::collective) {
      name += " " + step.groups[step.ranks[0].groups[op.partner]].name;
    }
    bytes[name] += static_cast<double>(op.size.count);
  }
  for (auto& entry : bytes) entry.second /= kAllWeights;
  return bytes;
}

StageMemory memory_of_stage(const Plan& plan, std::uint32_t npus, std::uint32_t stage = 0) {
  return resolve_on(small_gpt(), plan, npus).memory.stages[stage];
}

double per_weight(Bytes bytes) { return static_cast<double>(bytes.count) / kAllWeights; }

TEST(HybridSharding, ScattersInEachCopyAndAllReducesItsShardsOnceAStep) {
  const Plan plan{.dp = 8, .global_batch = 24, .shard_size = 4, .zero = Zero::weights};
  EXPECT_THAT(moved_by(plan, 8), UnorderedElementsAre(Pair("weight all-gather data-0", 3 * 2 * 2),
                                                      Pair("gradient reduce-scatter data-0", 3 * 4),
                                                      Pair("gradient all-reduce copy-0", 4.0 / 4)));
  EXPECT_EQ(per_weight(memory_of_stage(plan, 8).optimizer), 12.0 / 4);
}

TEST(HybridSharding, GroupsNeighbouringReplicasWithContextRanksAmongThem) {
  const Workload step = looped_step(small_gpt(), {.tp = 2, .dp = 4, .cp = 2, .shard_size = 4}, 16);
  const auto members = [&](std::string_view name) {
    return std::ranges::find(step.groups, name, &Group::name)->ranks;
  };
  EXPECT_THAT(members("data-0"), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(members("data-3"), ElementsAre(9, 11, 13, 15));
  EXPECT_THAT(members("copy-3"), ElementsAre(3, 11));
}

TEST(KeptWeights, AreGatheredForEachPassEachMicroBatchOrOnce) {
  Plan plan{.dp = 4, .global_batch = 12, .zero = Zero::weights, .bucket_size = 1_B};
  const auto gathered = [&](KeepWeights kept) {
    plan.keep_weights = kept;
    return moved_by(plan, 4).at("weight all-gather data-0");
  };
  EXPECT_EQ(gathered(KeepWeights::pass), 3 * 2 * 2);
  // A quarter of all, and the layer in use with the next.
  EXPECT_EQ(memory_of_stage(plan, 4).weights.count,
            2 * ((kAllWeights / 4) + (2 * ((12 * 1024 * 1024) + (2 * 1024)))));
  EXPECT_EQ(gathered(KeepWeights::backward), 3 * 2);
  EXPECT_EQ(gathered(KeepWeights::step), 2);
  EXPECT_EQ(per_weight(memory_of_stage(plan, 4).weights), 2);

  plan.keep_gradients = true;
  EXPECT_EQ(moved_by(plan, 4).at("gradient reduce-scatter data-0"), 4);
  EXPECT_EQ(per_weight(memory_of_stage(plan, 4).gradients), 4);
}

TEST(WholeGradients, AreAllReducedInFp32OverAllReplicasBeforeTheGather) {
  const Plan plan{.dp = 4,
                  .shard_size = 2,
                  .gradient_exchange = GradientExchange::all_reduce,
                  .gradient_precision = Precision::bf16};
  EXPECT_THAT(moved_by(plan, 4), UnorderedElementsAre(Pair("gradient all-reduce replica-0", 4),
                                                      Pair("weight all-gather data-0", 2)));
}

TEST(Offloading, OfTheOptimiserSendsAShardOfGradientsDownAndOfWeightsUp) {
  const Plan plan{.dp = 4, .global_batch = 12, .offload = kOffloadOptimizer};
  EXPECT_EQ(moved_by(plan, 4).at("store gradients"), 4.0 / 4);
  EXPECT_EQ(moved_by(plan, 4).at("load weights"), 2.0 / 4);
  EXPECT_EQ(memory_of_stage(plan, 4).optimizer, 0_B);
  EXPECT_EQ(per_weight(memory_of_stage(plan, 4).host), (12.0 + 4) / 4);
}

TEST(Offloading, OfWeightsLoadsAShardForEachGather) {
  const Plan plan{.dp = 4, .global_batch = 12, .zero = Zero::weights, .offload = kOffloadWeights};
  EXPECT_EQ(moved_by(plan, 4).at("load weights"), 3 * 2 * 2.0 / 4);
  EXPECT_EQ(moved_by(plan, 4).at("store weights"), 2.0 / 4);
}

TEST(Offloading, OfActivationsMovesAllButTheLastBucketBothWays) {
  const Plan kept{.dp = 1, .global_batch = 5, .bucket_size = 1_B};
  Plan plan = kept;
  plan.offload = kOffloadActivations;
  // A layer saves 34 bytes for each element of its input, and the embedding a mask of 1.
  constexpr double kLayer = 34.0 * 512 * 1024;
  constexpr double kOffloaded = (8 * kLayer) + (512 * 1024);
  EXPECT_EQ(moved_by(plan, 1).at("store activations"), 5 * kOffloaded / kAllWeights);
  EXPECT_EQ(moved_by(plan, 1).at("load activations"), 5 * kOffloaded / kAllWeights);
  EXPECT_EQ(memory_of_stage(plan, 1).host.count, kOffloaded);
  EXPECT_EQ(
      memory_of_stage(plan, 1).activations.count,
      static_cast<double>(memory_of_stage(kept, 1).activations.count) - kOffloaded + (3 * kLayer));
}

TEST(Offloading, MustFitInTheHostsMemory) {
  Machine machine = h100_machine(1);
  machine.npu.host_memory = 1_GiB;  // The optimiser and its gradients take 1.6.
  Warnings warnings;
  EXPECT_FALSE(resolve_plan(small_gpt(), {.offload = kOffloadOptimizer}, machine, warnings).fits);
  EXPECT_THAT(warnings.list().at(0), HasSubstr("host's memory"));
}

TEST(Lora, ReducesAndGathersOnlyItsAdapters) {
  const Plan plan{.dp = 2, .lora_rank = 4};
  const double adapters = per_weight(memory_of_stage(plan, 2).gradients) / 4;
  EXPECT_LT(adapters, 0.01);
  EXPECT_DOUBLE_EQ(moved_by(plan, 2).at("gradient reduce-scatter data-0"), 4 * adapters);
  EXPECT_DOUBLE_EQ(moved_by(plan, 2).at("weight all-gather data-0"), 2 * adapters);
}

TEST(ShardedWeights, StayInLoopsHoweverLongTheStep) {
  const auto nodes = [](std::uint32_t batch) {
    const Plan plan{.dp = 2, .global_batch = batch, .zero = Zero::weights, .bucket_size = 1_B};
    return looped_step(small_gpt(), plan, 2).programs.front()->ops.size();
  };
  EXPECT_EQ(nodes(20'000), nodes(20));
}

TEST(DualPipe, HoldsTwoChunksAndSumsThemWithItsMirror) {
  const Plan plan{
      .pp = 4, .pipeline_schedule = PipelineSchedule::dualpipe, .chunk_layers = {1, 2, 4, 1}};
  constexpr double kLayer = (12 * 1024 * 1024) + (2 * 1024);
  EXPECT_EQ(memory_of_stage(plan, 4, 1).weights.count, 2 * 6 * kLayer);
  EXPECT_EQ(memory_of_stage(plan, 4, 2).weights.count, 2 * 6 * kLayer);
  EXPECT_DOUBLE_EQ(moved_by(plan, 4).at("mirror all-reduce mirror-0"),
                   4 * (1 - (6 * kLayer / kAllWeights)));
}

TEST(AVShape, HoldsTiedEmbeddingsOnce) {
  Model model = small_gpt();
  model.tied_embeddings = true;
  const Plan plan{.pp = 2, .pipeline_schedule = PipelineSchedule::zero_bubble_v};
  const MemoryUse use = resolve_on(model, plan, 2).memory;
  EXPECT_EQ((use.stages[0].weights + use.stages[1].weights).count,
            2 * (kAllWeights - (4096 * 1024)));
  EXPECT_TRUE(looped_step(model, plan, 2).groups.empty());
}

/// The share of its all-to-alls that lengthens a step of 16 micro-batches, on fast links.
double exposed_all_to_alls(Plan plan) {
  Model model = small_gpt();
  model.layers = 2;
  model.experts = 4;
  plan.ep = 2;
  plan.global_batch = 32;
  const Workload step = unrolled(looped_step(model, plan, 2));
  const auto time = [&](double each) {
    const auto seconds = [&](Rank, const Operation& op) {
      return op.axis == ParallelAxis::expert ? each : to_seconds(op.duration);
    };
    return ListScheduler::play(step, {.seconds = seconds}).value();
  };
  return (time(1e-6) - time(0)) / (16 * 2 * 4 * 1e-6);
}

TEST(PairedPasses, HideAllAllToAllsButThoseOfTheFirstAndLastPass) {
  EXPECT_NEAR(exposed_all_to_alls({}), 1, 1e-6);
  EXPECT_NEAR(exposed_all_to_alls({.overlap_micro_batches = true}), 1.0 / 16, 1e-6);
}

TEST(MegatronsPipeline, WaitsForItsSendsUnlessItInterleaves) {
  Plan plan{.pp = 4, .vpp = 1};
  EXPECT_TRUE(overlaps_sends(plan));
  plan.stack.framework = Framework::megatron;
  EXPECT_FALSE(overlaps_sends(plan));
  plan.vpp = 2;
  EXPECT_TRUE(overlaps_sends(plan));
}

Plan with_table(const char* text, Plan plan) {
  plan.pipeline_schedule = PipelineSchedule::table;
  plan.schedule_file = "own.csv";
  plan.schedule_table =
      std::make_shared<const PipelineTable>(parse_pipeline_table(text, "own.csv"));
  return plan;
}

TEST(AListedSchedule, GivesTheProgramsOfTheScheduleThatItSpellsOut) {
  const Workload listed = looped_step(
      small_gpt(), with_table("0F0,0F1,0B0,0F2,0B1,0B2\n1F0,1B0,1F1,1B1,1F2,1B2", {.pp = 2}), 4);
  const Workload built = looped_step(small_gpt(), {.pp = 2, .global_batch = 6}, 4);
  for (const std::uint32_t stage : {0U, 1U}) {
    EXPECT_TRUE(*listed.programs[stage] == *built.programs[stage]);
  }
}

TEST(AListedSchedule, MayPutChunksAnywhereAndTakeMicroBatchesInAnyOrder) {
  Model model = small_gpt();
  model.tied_embeddings = true;
  const Plan plan =
      with_table("1F1,1F0,3F0,3F1,3B1,3B0,1B0,1B1\n2F0,2F1,2I0,2I1,2W1,2W0\n0F0,0F1,0B1,0B0",
                 {.pp = 3, .chunk_layers = {3, 0, 4, 1}});
  const auto seconds = [](Rank, const Operation&) { return 1.0; };
  EXPECT_TRUE(ListScheduler::play(unrolled(looped_step(model, plan, 3)), {true, seconds}));
}

TEST(PlanRules, OfSchedulesAndShardingSayWhatWouldWork) {
  using enum PipelineSchedule;
  const auto refused = [](const Plan& plan) {
    return refusal([&] { return resolve_on(small_gpt(), plan, 12); });
  };
  EXPECT_THAT(refused({.pp = 3, .pipeline_schedule = dualpipe}), HasSubstr("--pp 2 or 4"));
  EXPECT_THAT(refused({.pp = 2, .vpp = 3, .pipeline_schedule = zero_bubble_v}),
              HasSubstr("--vpp 2"));
  EXPECT_THAT(refused({.pp = 2, .pipeline_schedule = table}), HasSubstr("schedule_file"));
  EXPECT_THAT(refused(with_table("0F0,0B0", {.pp = 2})), HasSubstr("own.csv has 1 stages"));
  EXPECT_THAT(refused(with_table("0F0,0B0", {.global_batch = 24})), HasSubstr("--global-batch 12"));
  EXPECT_THAT(refused({.pp = 2, .chunk_layers = {4, 2, 2}}), HasSubstr("lists 3 chunks"));
  EXPECT_THAT(refused({.pp = 2, .chunk_layers = {4, 5}}), HasSubstr("adds up to 9"));
  EXPECT_THAT(refused({.shard_size = 5}), HasSubstr("--shard-size 4 or 6"));
  EXPECT_THAT(refused({.offload = kOffloadWeights}), HasSubstr("--zero 3"));
  EXPECT_THAT(refused({.local_steps = 4, .outer_fragments = 8}), HasSubstr("no room"));
}

TEST(AnAbridgedSchedule, HasAsMuchInFlightAsTheWholeOne) {
  const Model model = small_gpt();
  const Plan layer = resolve_on(model, {}, 1).plan;
  const ModelBlocks blocks = build_blocks(model, layer, {h100_machine(1).npu, layer});
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    Random random{seed};
    Plan plan{.pp = 2 + (2 * random.below(2)),
              .dp = 1,
              .global_batch = 1 + random.below(90),
              .micro_batch = 1,
              .pipeline_schedule = static_cast<PipelineSchedule>(seed % 8),
              .overlap_micro_batches = random.below(2) == 0};
    plan.vpp = vpp_of_schedule(plan) > 0 ? vpp_of_schedule(plan) : 1 + random.below(3);
    std::vector<HeldBytes> held(model_chunks(plan));
    for (HeldBytes& bytes : held) bytes = {1.0 * random.below(9), 1.0 * random.below(9)};
    const std::uint32_t stage = random.below(plan.pp);
    EXPECT_EQ(peak_held(abridged_table(plan, blocks), stage, held),
              peak_held(pipeline_table(plan, blocks), stage, held))
        << seed;
  }
}

}  // namespace
}  // namespace astra::testing
