#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "simulation/settings/settings.hpp"
#include "workloads/transformer/planning/planner.hpp"

namespace astra::parallelism {

/// What all the plans of one search have in common. Immutable, and shared between threads.
struct Problem {
  Settings settings;  ///< Its first job trains the model.
  Model model;
  Machine machine;
  Plan request;  ///< The job's plan, with its batch and sequence length settled.
  std::shared_ptr<const Topology> topology;
  // By rank, as far as the machine's NPUs go. A plan with fewer ranks has the first of them.
  std::vector<NpuId> npus;
  std::vector<double> slowness;  ///< What multiplies compute times, the job's scale included.
  std::vector<Rank> slowest;     ///< The slowest of the ranks up to this one; the first on a tie.
  double least_slowness = 1;

  [[nodiscard]] const Job& job() const { return settings.jobs.front(); }
};

/// Refuses settings whose first job is not a model's step with modelled times.
[[nodiscard]] Problem pose_problem(const Settings& settings);

}  // namespace astra::parallelism
