#include <algorithm>
#include <map>

#include <gmock/gmock.h>

#include "simulation/planning/step_bounds.hpp"
#include "tests/search/plan_cases.hpp"
#include "workloads/transformer/generate.hpp"

namespace astra::simulation::parallelism {

using namespace workloads;

namespace {

std::string draw_any_settings(Random& random) {
  // Only a few splits are listed, and one of their plans is drawn.
  return "stack.framework=any " +
         draw_settings(
             random,
             {{"npus=8", "npus=12", "npus=16"},
              {"plan.pp=1", "plan.pp=2", "plan.pp=2 plan.pipeline_schedule=gpipe",
               "plan.pp=2 plan.pipeline_schedule=1f1b", "plan.pp=3 plan.pipeline_schedule=1f1b",
               "plan.pp=4"},
              {"plan.micro_batch=1", "plan.micro_batch=1 plan.recompute=none",
               "plan.micro_batch=2"},
              {"plan.cp=1", "plan.cp=2"},
              {"", "", "plan.offload=optimizer", "plan.offload=activations",
               "plan.keep_weights=backward", "plan.keep_weights=step plan.keep_gradients=true",
               "plan.overlap_micro_batches=true", "stack.slot_overhead=20us"},
              {"cluster.network.nvlink.size=2", "cluster.network.nvlink.size=4"},
              {"", "", "cluster.network.rail.topology=ring",
               "cluster.network.rail.topology=dragonfly",
               "cluster.network.rail.radix=4 cluster.network.rail.oversubscription=2 routing=ecmp"},
              {"", "cluster.network.rail.bandwidth=4GB/s", "cluster.network.rail.latency=40us",
               "cluster.slow_links=1:nvlink.switch0=0.1"},
              {"", "", "", "backend=analytical", "backend=queueing", "grain=messages"},
              {"", "", "cluster.collectives=auto",
               "cluster.collectives=ring cluster.collectives.chunks=3",
               "cluster.collectives=auto chunks=4 cluster.collectives.active_chunks=1"},
              {"", "", "cluster.streams=1", "cluster.streams=3"},
              {"", "cluster.npu.overlap_loss=0", "cluster.npu.overlap_loss=40%"},
              {"", "", "speed_spread=20%", "slow_npus=3=0.5", "compute_scale=0.3",
               "comm_scale=0.2"},
              {"", "", "placement=random", "plan.order=tp-pp-cp-ep-dp",
               "plan.order=dp-ep-cp-pp-tp"},
              {"", "", "plan.precision=fp8", "plan.expert_imbalance=50%"},
              {"", "plan.overlap_tensor=false plan.overlap_pipeline=false",
               "plan.overlap_experts=true",
               "plan.overlap_gradients=false plan.overlap_parameters=false"},
              {"", "plan.context_exchange=all-to-all", "plan.sequence_parallel=false",
               "plan.bucket_size=1MiB"},
              {"plan.global_batch=4", "plan.global_batch=12"}});
}

TEST(ParallelismBounds, NoBoundIsAboveTheSimulatedTimeOrMemory) {
  int close = 0;
  constexpr int kCases = 150;
  for (int seed = 0; seed < kCases; ++seed) {
    Random random{static_cast<std::uint64_t>(seed)};
    const std::string drawn = draw_any_settings(random);
    const Settings settings = plan_settings(seed % 3 == 0 ? kTinyExperts : kTinyDense, drawn);
    const PosedSearch posed{settings};
    const Space& space = posed.space;
    const std::vector<Choices> plans = posed.plans();
    const Choices choices = plans[random.below(size32(plans))];
    SCOPED_TRACE(drawn + describe_plan(space.plan(choices)));
    const JobResult job = simulate_with(settings, space.plan(choices));
    const double time = to_seconds(job.time());

    // The cheap bounds are worked out for one plan and serve for others, as in a search.
    WorkMeter meter;
    StepBounds bounds{posed.problem, space, meter};
    Choices other = space.plainest(choices);
    other.recompute = Recompute::none;
    other.recomputed_eighths = kAllEighths;
    EXPECT_LE(bounds.compute(other), time);
    EXPECT_LE(bounds.shape(other), time);
    EXPECT_LE(bounds.mean_stage(other), time);
    other.recompute = choices.recompute;
    other.recomputed_eighths = choices.recomputed_eighths;
    EXPECT_LE(bounds.mean_stage(other), time);
    other.schedule = choices.schedule;
    other.vpp = choices.vpp;
    EXPECT_LE(bounds.pipeline(other), time);
    EXPECT_LE(bounds.placed_pipeline(other), time);
    EXPECT_LE(bounds.traffic(choices), time);
    EXPECT_LE(bounds.slots(choices), time);
    EXPECT_LE(bounds.replica(choices), time);
    close += bounds.replica(choices) > 0.97 * time ? 1 : 0;

    const Bytes peak = job.model->planned.resolved.memory.peak();
    EXPECT_EQ(bounds.memory(choices).peak(), peak);
    EXPECT_LE(bounds.least_peak(space.thriftiest(choices)), peak);
  }
  EXPECT_GT(close, kCases / 4) << "a bound that is seldom close prunes little";
}

/// The bound that one pipeline replica gives, over the simulated time of the whole step.
double replica_over_time(const std::string& more, const Choices& choices) {
  const Settings settings = plan_settings(kTinyDense, "model.tied_embeddings=false " + more);
  const PosedSearch posed{settings};
  WorkMeter meter;
  return StepBounds{posed.problem, posed.space, meter}.replica(choices) /
         to_seconds(simulate_with(settings, posed.space.plan(choices)).time());
}

TEST(ParallelismBounds, AReplicaTakesTheStepsTimeWhereNothingContends) {
  for (const Zero zero : {Zero::none, Zero::optimizer, Zero::weights}) {
    EXPECT_NEAR(replica_over_time("npus=8 plan.global_batch=8 backend=analytical "
                                  "cluster.collectives=ring cluster.collectives.chunks=1",
                                  {{.tp = 2, .pp = 2, .dp = 2}, 1, Recompute::none, 2, zero}),
                1, 1e-4);
  }
}

TEST(ParallelismBounds, AReplicaSeesAStraggler) {
  EXPECT_NEAR(replica_over_time("npus=8 plan.global_batch=16 slow_npus=5=0.5",
                                {{.tp = 2, .pp = 2, .dp = 2}}),
              1, 0.02);
}

TEST(ParallelismBounds, AReplicaSeesTheGroupsThatShareItsLinks) {
  // Four data groups cross each link of a slow ring, so each alone would take a quarter as long.
  const std::string ring =
      "npus=16 plan.global_batch=4 cluster.collectives=ring cluster.network.nvlink.size=1 "
      "cluster.network.rail.topology=ring cluster.network.rail.bandwidth=1GB/s comm_scale=1 "
      "plan.seq_len=16";
  EXPECT_NEAR(replica_over_time(ring, {{.tp = 4, .dp = 4}}), 1, 0.1);
}

TEST(ParallelismBounds, TheMembersOfAGroupAreThoseThatTheGeneratorJoins) {
  const PosedSearch posed(plan_settings(
      kTinyExperts,
      "npus=32 plan.global_batch=4 plan.order=cp-tp-pp-dp-ep model.tied_embeddings=true "
      "plan.context_exchange=all-to-all"));
  const Plan plan = posed.space.plan({{.tp = 2, .cp = 2, .pp = 2, .dp = 4, .ep = 4, .etp = 2}});
  const RankLayout layout{plan};
  const std::map<std::string, Partner> roles{
      {"tensor", Partner::tensor_group},      {"context", Partner::context_group},
      {"expert", Partner::expert_group},      {"expert-tensor", Partner::expert_tensor_group},
      {"data", Partner::data_group},          {"expert-data", Partner::expert_data_group},
      {"embedding", Partner::embedding_group}};
  const Workload step = generate_step(posed.problem.model, plan, posed.problem.machine.npu);
  ASSERT_EQ(step.groups.size(), 16 + 16 + 8 + 16 + 4 + 16 + 16);
  for (const Group& group : step.groups) {
    const Partner role = roles.at(group.name.substr(0, group.name.rfind('-')));
    EXPECT_EQ(layout.members(group.ranks.back(), role), group.ranks) << group.name;
  }
}

}  // namespace
}  // namespace astra::simulation::parallelism
