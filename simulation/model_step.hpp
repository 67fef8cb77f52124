#pragma once

#include <array>
#include <span>
#include <string>

#include "simulation/accuracy/accuracy.hpp"
#include "topologies/topology.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/planning/planner.hpp"
#include "workloads/transformer/planning/run_length.hpp"
#include "workloads/transformer/planning/throughput.hpp"

// The figures that only a model's job has, and a trace's does not.

namespace astra::simulation {

/// A model with its parallelism plan.
struct PlannedModel {
  workloads::Model model;            ///< With the job's `model.*` changes applied.
  workloads::ResolvedPlan resolved;  ///< The plan, its memory, and a sentence for each assumption.
  Accuracy accuracy;
};

/// By `ParallelAxis`: the network's axes that its communication crosses, such as "nvlink, rail".
using AxisSpans = std::array<std::string, index_of(workloads::ParallelAxis::unknown) + 1>;

/// A model's step, once it is simulated.
struct ModelStep {
  PlannedModel planned;
  workloads::Throughput throughput;
  workloads::RunEstimate run;
  Time later_step{};  ///< The time of the steps that follow, once timed faults are over.
  AxisSpans spans;    ///< Those of the busiest rank.
};

/// The axes that one rank's communication crosses under a located plan. `npus` has the NPU of each
/// rank.
[[nodiscard]] AxisSpans axis_spans(const workloads::Workload& workload, const workloads::Plan& plan,
                                   Rank rank, std::span<const NpuId> npus,
                                   std::span<const topologies::Axis> axes);

}  // namespace astra::simulation
