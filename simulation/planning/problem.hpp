#pragma once

#include <cstdint>
#include <vector>

#include "simulation/lowering/placement.hpp"
#include "simulation/settings/settings.hpp"
#include "workloads/transformer/planning/planner.hpp"

namespace astra::simulation::parallelism {

/// What all the plans of one search have in common. Immutable, and shared between threads.
struct Problem {
  /// `free` is the placer as the jobs before this one have left it. Keeps a reference to the
  /// topology.
  Problem(const Settings& all, const Job& job, const topologies::Topology& network, Placer free,
          workloads::Model trained);

  Settings settings;  ///< The first job is the one that is planned.
  const topologies::Topology& topology;
  Placer placer;
  workloads::Model model;
  workloads::Machine machine;
  workloads::Plan request;       ///< The job's plan, with its batch and sequence length settled.
  std::vector<double> slowness;  ///< By NPU: what multiplies its compute times.
  double least_slowness = 1;
  bool equal_speeds = true;
  /// The ranks fill the cluster in their order, and no other job is on it.
  bool packed = true;
  /// A placement file lists the ranks, so a plan must have exactly that many.
  bool must_fill = false;
  bool heeds_stack = true;  ///< Only plans that the stack would start are wanted.

  [[nodiscard]] const Job& job() const { return settings.jobs.front(); }
};

/// The NPUs that `job` may use, if it is the next that `placer` places.
[[nodiscard]] workloads::Machine machine_for(const Settings& settings, const Job& job,
                                             const topologies::Topology& topology,
                                             const Placer& placer);

}  // namespace astra::simulation::parallelism
