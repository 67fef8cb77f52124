#pragma once

#include <cstdint>
#include <vector>

#include "simulation/lowering/placement.hpp"
#include "simulation/settings/settings.hpp"
#include "workloads/transformer/planning/planner.hpp"

namespace astra::simulation::parallelism {

/// What all the plans of one search have in common. Immutable, and shared between threads.
struct Problem {
  /// `placer` is as the jobs before this one leave it. Keeps a reference to the topology.
  Problem(const Settings& all, const Job& job, const topologies::Topology& network, Placer free,
          workloads::Model trained);

  Settings settings;  ///< Its first job trains the model.
  const topologies::Topology& topology;
  Placer placer;
  workloads::Model model;
  workloads::Machine machine;
  workloads::Plan request;       ///< The job's plan, with its batch and sequence length settled.
  std::vector<double> slowness;  ///< By NPU: what multiplies its compute times.
  double least_slowness = 1;
  bool equal_speeds = true;
  bool packed = true;       ///< Ranks fill a cluster that has no other job, in their order.
  bool must_fill = false;   ///< A file gives the NPU of each rank, so a plan has just so many.
  bool heeds_stack = true;  ///< Only plans that the stack would start are wanted.

  [[nodiscard]] const Job& job() const { return settings.jobs.front(); }
};

/// What the next job of `placer` may use.
[[nodiscard]] workloads::Machine machine_for(const Settings& settings, const Job& job,
                                             const topologies::Topology& topology,
                                             const Placer& placer);

}  // namespace astra::simulation::parallelism
