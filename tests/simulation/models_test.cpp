// Generated steps through the real engine.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "simulation/model_step.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/planning/rules.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

Workload planned_step(const Model& model, const Plan& request, std::uint32_t npus) {
  return generate_step(model, resolve_on(model, request, npus).plan, h100_machine(npus).npu);
}

Settings cluster_for_models(std::vector<DimensionSpec> dimensions) {
  Settings settings = cluster_of(std::move(dimensions), {Pattern::automatic});
  settings.cluster.streams = 0;
  settings.grain = Grain::phases;
  return settings;
}

/// The step over a middle stage's compute, less one, on four stages. The layers are so large that
/// the embedding, the optimiser and the sends hardly count.
double engine_bubble(Plan plan, std::uint32_t micro_batches) {
  Model model = small_gpt();
  model.vocabulary = 1;
  model.layers = 64;
  plan.pp = 4;
  plan.micro_batch = 64;
  plan.global_batch = 64 * micro_batches;
  const Settings settings = cluster_for_models({dimension(Shape::switched, 4, 1'000'000_GBps)});
  const JobResult job = run(settings, planned_step(model, plan, 4)).jobs[0];
  return (to_seconds(job.time()) / to_seconds(job.ranks[1].compute)) - 1;
}

TEST(AModelsStep, HasABubbleOfStagesLessOneOverMicroBatchesAndChunks) {
  EXPECT_NEAR(engine_bubble({}, 8), 3.0 / 8, 0.01);
  EXPECT_NEAR(engine_bubble({}, 24), 3.0 / 24, 0.01);
  EXPECT_NEAR(engine_bubble({.pipeline_schedule = PipelineSchedule::gpipe}, 8), 3.0 / 8, 0.01);
  EXPECT_NEAR(engine_bubble({.vpp = 2}, 8), 3.0 / 16, 0.01);
  EXPECT_NEAR(engine_bubble({.vpp = 4}, 4), 3.0 / 16, 0.01);
}

TEST(AModelsStep, SaysWhichAxesOfTheNetworkEachParallelismSpans) {
  const Workload step = planned_step(small_gpt(), {.tp = 2, .pp = 2}, 16);
  const std::vector<Axis> axes{{"node", 4, 1}, {"rack", 2, 4}, {"hall", 2, 8}};
  std::vector<NpuId> npus(16);
  for (std::uint32_t rank = 0; rank < 16; ++rank) npus[rank] = NpuId{rank};

  // Rank 0 has the tensor partner 1, the data partners 2, 4 and 6, and the next stage on 8.
  const AxisSpans spans = axis_spans(step, {.tp = 2, .pp = 2}, 0, npus, axes);

  EXPECT_EQ(spans[index_of(ParallelAxis::tensor)], "node");
  EXPECT_EQ(spans[index_of(ParallelAxis::data)], "node, rack");
  EXPECT_EQ(spans[index_of(ParallelAxis::pipeline)], "hall");
  EXPECT_EQ(spans[index_of(ParallelAxis::expert)], "");
}

template <typename T = std::uint32_t>
T one_of(std::initializer_list<std::type_identity_t<T>> choices) {
  const auto index = rc::gen::inRange<std::size_t>(0, choices.size());
  return std::data(choices)[*rc::gen::resize(rc::kNominalSize, index)];
}

bool coin() { return one_of({0, 1}) == 1; }

Plan random_plan(const Model& model, std::uint32_t npus) {
  Plan plan{.tp = one_of({1, 2, 4}), .pp = one_of({1, 2, 3}), .cp = one_of({1, 1, 2})};
  plan.dp = std::max(npus / (plan.tp * plan.pp * plan.cp), 1U);
  plan.ep = model.experts > 0 ? one_of({1, 2, 4}) : 1;
  plan.vpp = plan.pp == 2 ? one_of({1, 2}) : 1;
  plan.global_batch = plan.dp * one_of({1, 2, 3, 8});
  if (plan.pp > 1 && coin()) {
    plan.pipeline_schedule = static_cast<PipelineSchedule>(one_of({3, 4, 5, 6, 7}));
    plan.vpp = 0;
  }
  plan.shard_size = one_of({0, 0, 2});
  plan.offload = one_of({0, 0, kOffloadOptimizer, kOffloadActivations});
  plan.recompute = one_of<Recompute>({Recompute::none, Recompute::full});
  plan.zero = one_of<Zero>({Zero::none, Zero::optimizer, Zero::gradients, Zero::weights});
  plan.context_exchange = coin() ? ContextExchange::ring : ContextExchange::all_to_all;
  plan.expert_imbalance = plan.ep > 1 && coin() ? 0.25 : 0;
  plan.overlap_gradients = coin();
  plan.overlap_tensor = coin() ? TensorOverlap::full : TensorOverlap::none;
  plan.overlap_pipeline = coin();
  if (coin()) std::swap(plan.order[3], plan.order[4]);
  return plan;
}

Settings random_cluster_with_faults() {
  const auto inner = one_of<Shape>({Shape::switched, Shape::ring, Shape::fully_connected});
  const auto outer = one_of<Shape>(
      {Shape::switched, Shape::ring, Shape::fat_tree, Shape::rail_optimized, Shape::mesh});
  Settings settings = cluster_for_models(
      {dimension(inner, 4, 100_GBps, 500ns), dimension(outer, one_of({2, 4, 6}), 10_GBps, 2us)});
  settings.cluster.network.dimensions[1].radix = 8;
  settings.cluster.network.routing = one_of({0, 1, 2, 3}) == 0 ? Routing::ecmp : Routing::spray;
  if (inner != Shape::switched && coin()) {
    settings.cluster.network.faults = {{"0", "1", coin() ? 0.5 : 0}};
  }
  if (one_of({0, 1, 2, 3}) == 0) settings.slow_npus = {{NpuId{one_of({0, 3, 6})}, 0.5}};
  settings.cluster.npu.host_bandwidth = 20_GBps;
  settings.backend = coin() ? Backend::flow : Backend::analytical;
  return settings;
}

TEST(AModelsStep, EndsAtTheSameTimeOnEachRankFoldedOrNot) {
  int folded = 0;
  EXPECT_TRUE(rc::check([&] {
    Settings settings = random_cluster_with_faults();
    const std::uint32_t npus = npus_of(settings);
    Model model = small_gpt();
    model.layers = 4;
    model.experts = one_of({0, 4});
    const Plan plan = random_plan(model, npus);
    RC_PRE(is_possible(model, complete_plan(model, plan, npus), npus));
    const Workload step = planned_step(model, plan, npus);

    const Result fast = run(settings, step);
    settings.shortcuts = false;
    const Result full = run(settings, step);

    RC_LOG() << describe_plan(complete_plan(model, plan, npus));
    for (Rank rank = 0; rank < full.npus; ++rank) {
      const RankResult& got = fast.jobs[0].ranks[rank];
      const RankResult& want = full.jobs[0].ranks[rank];
      const double tolerance = 1e-4 * to_seconds(want.finish);
      RC_ASSERT(std::abs(to_seconds(got.finish - want.finish)) <= tolerance);
      RC_ASSERT(std::abs(to_seconds(got.compute - want.compute)) <= tolerance);
    }
    folded += fast.simulated_ranks < full.simulated_ranks ? 1 : 0;
  }));
  EXPECT_GT(folded, 25);
}

}  // namespace
}  // namespace astra::testing
