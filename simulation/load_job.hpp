#pragma once

#include <optional>
#include <vector>

#include "simulation/local_steps.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/model_step.hpp"
#include "simulation/settings/settings.hpp"
#include "topologies/topology.hpp"
#include "workloads/workload.hpp"

namespace astra::simulation {

/// A job's workload, as it was read or generated.
struct LoadedJob {
  workloads::Workload workload;
  std::optional<PlannedModel> model;  ///< Present if the workload was generated from a model.
  /// Present if the model takes local steps at several sites.
  std::optional<OuterExchange> outer;

  [[nodiscard]] const PlannedModel* planned() const { return model ? &*model : nullptr; }
};

/// Reads the model that the job's workload names, applies the job's changes to it, and checks it.
[[nodiscard]] workloads::Model load_model(const Job& job, SharedInputs* shared, Warnings& warnings);

/// Reads a job's trace or text workload, or generates the step of its model. `topology` is the
/// settings' network, and the job is the next that `placer` will place on it. Refuses settings that
/// do not apply to its kind of workload.
[[nodiscard]] LoadedJob load_job(const Settings& settings, const Job& job,
                                 const topologies::Topology& topology, const Placer& placer,
                                 Warnings& warnings, const OnProgress& progress = no_progress);

/// The NPU of each rank: by the job's plan if it has a `model`, or else by its workload's groups.
[[nodiscard]] std::vector<NpuId> place_job(Placer& placer, const Job& job,
                                           const workloads::Workload& workload,
                                           const PlannedModel* model, Warnings& warnings);

}  // namespace astra::simulation
