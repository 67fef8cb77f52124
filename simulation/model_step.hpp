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

// What a job that trains a model has, beyond one that runs a trace.

namespace astra::simulation {

struct PlannedModel {
  workloads::Model model;            ///< With the job's changes to it.
  workloads::ResolvedPlan resolved;  ///< The plan, its memory, and a sentence for each assumption.
  Accuracy accuracy;
};

/// By ParallelAxis: the network's axes that lie between partners, such as "nvlink, rail".
using AxisSpans = std::array<std::string, index_of(workloads::ParallelAxis::unknown) + 1>;

/// A model's step, once it is simulated.
struct ModelStep {
  PlannedModel planned;
  workloads::Throughput throughput;
  workloads::RunEstimate run;
  AxisSpans spans;  ///< Of the busiest rank.
};

/// Of one rank's communication. `npus` has the NPU of each rank.
[[nodiscard]] AxisSpans axis_spans(const workloads::Workload& workload, Rank rank,
                                   std::span<const NpuId> npus,
                                   std::span<const topologies::Axis> axes);

}  // namespace astra::simulation
