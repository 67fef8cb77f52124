#pragma once

#include <cstdint>
#include <optional>

#include "simulation/model_step.hpp"
#include "simulation/settings/settings.hpp"
#include "topologies/topology.hpp"
#include "workloads/workload.hpp"

namespace astra {

struct LoadedJob {
  Workload workload;
  std::optional<PlannedModel> model;  ///< If the workload was generated from one.
};

/// Reads a job's trace or text workload, or generates the step of its model. `topology` is the
/// settings' network, of which the job may use `npus`. Refuses settings that do not apply to its
/// kind of workload.
[[nodiscard]] LoadedJob load_job(const Settings& settings, const Job& job, const Topology& topology,
                                 std::uint32_t npus, Warnings& warnings);

}  // namespace astra
