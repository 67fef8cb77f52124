#pragma once

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/planning/planner.hpp"
#include "workloads/transformer/planning/throughput.hpp"

// What a job that trains a model has, beyond one that runs a trace.

namespace astra {

struct PlannedModel {
  Model model;            ///< With the job's changes to it.
  ResolvedPlan resolved;  ///< The plan, its memory, and a sentence for each assumption.
};

/// A model's step, once it is simulated.
struct ModelStep {
  PlannedModel planned;
  Throughput throughput;
  RunEstimate run;
};

}  // namespace astra
