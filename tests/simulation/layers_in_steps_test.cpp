// What lies within a layer, through the real engine.

#include <gtest/gtest.h>

#include "tests/simulation/setups.hpp"
#include "tests/support/scratch.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/loops.hpp"
#include "workloads/read_workload.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/step/block/expert_loads.hpp"

namespace astra::testing {

using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

Workload step_of_layers(const Model& model, const Plan& request, std::uint32_t npus) {
  return generate_step(model, resolve_on(model, request, npus).plan, h100_machine(npus).npu);
}

Settings switch_of(std::uint32_t npus, Bandwidth bandwidth) {
  Settings settings =
      cluster_of({dimension(Shape::switched, npus, bandwidth)}, {Pattern::automatic});
  settings.cluster.streams = 0;
  settings.grain = Grain::phases;
  return settings;
}

TEST(AFasterDevice, WaitsForLaunchesAsLongAsIfItsHostWereSlower) {
  const auto seconds = [](Time launch, double device, double all) {
    Settings settings = switch_of(2, 1'000'000'000_GBps);
    settings.jobs.resize(1);
    settings.jobs[0].device_scale = device;
    settings.jobs[0].compute_scale = all;
    const Plan plan{.dp = 1, .stack = {.launch_time = launch}};
    return to_seconds(run(settings, step_of_layers(small_gpt(), plan, 1)).jobs[0].time());
  };
  EXPECT_NEAR(seconds(10us, 0.5, 1) / seconds(20us, 1, 0.5), 1, 1e-6);
  // Where the host sets the pace, the device's speed hardly matters.
  EXPECT_GT(seconds(200us, 0.5, 1) / seconds(200us, 1, 1), 0.99);
}

TEST(SkewedExperts, MakeEachLayerWaitForTheLinkOfItsBusiestRank) {
  Model model = small_gpt();
  model.layers = 2;
  model.experts = 8;
  const Plan request{.ep = 4, .global_batch = 4, .expert_skew = 0.5};
  const auto seconds = [&](Bandwidth bandwidth) {
    Settings settings = switch_of(4, bandwidth);
    Workload step = step_of_layers(model, request, 4);
    for (auto& program : step.programs) {  // Only the experts' traffic is left.
      Program only = *program;
      for (Operation& op : only.ops) {
        if (op.axis == ParallelAxis::data) op.size = 1_B;
      }
      program = std::make_shared<const Program>(std::move(only));
    }
    return to_seconds(run(settings, step).jobs[0].time());
  };
  // In each of a layer's four all-to-alls, the busiest rank's link carries its load from 3 others.
  const ExpertLoads loads{model, resolve_on(model, request, 4).plan};
  const double bytes =
      4 * (loads.busiest(0).load + loads.busiest(1).load) * 0.75 * 2 * 2 * 512 * 1024;
  const Bandwidth thin{1'000'000};
  EXPECT_GT(loads.busiest(0).load, 1.1);
  EXPECT_NEAR(seconds(thin) / (bytes / 1e6), 1, 0.02);
}

TEST(SkewedExperts, KeepTheirSizesInAWrittenTrace) {
  Model model = small_gpt();
  model.layers = 1;
  model.experts = 8;
  const Scratch scratch;
  const std::string prefix = scratch.path("step");
  write_chakra(unrolled(step_of_layers(model, {.ep = 4, .global_batch = 4, .expert_skew = 0.5}, 4)),
               prefix);
  Warnings warnings;
  const Workload back = read_workload({prefix, prefix + ".json"}, {}, 1, warnings);
  // A skew moves tokens from one expert to another, so as many are sent as without it.
  const Settings settings = switch_of(4, 100_GBps);
  const double even =
      run(settings, step_of_layers(model, {.ep = 4, .global_batch = 4}, 4)).sent_bytes;
  EXPECT_NEAR(run(settings, back).sent_bytes / even, 1, 1e-4);
}

}  // namespace
}  // namespace astra::testing
