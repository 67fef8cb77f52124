#pragma once

#include "astra_core/parallel.hpp"
#include "simulation/planning/problem.hpp"

namespace astra::simulation::parallelism {

/// The options of the search for a default plan.
struct ShortSearch {
  OnProgress progress = no_progress;
  /// Most searches end at a tenth of this limit, once no plan is left that could gain 2%.
  double work_limit = 3;
};

/// The plan for a job that gives no degree: the best that a short search finds for the job alone on
/// its NPUs, or if none fits, the one that needs least memory. The choice does not depend on the
/// granularity, the shortcuts or a backend's finer detail, so that those can be compared on one
/// plan.
[[nodiscard]] workloads::PlanChoice choose_plan(const Settings& settings, const Job& job,
                                                const topologies::Topology& topology,
                                                const Placer& placer, const workloads::Model& model,
                                                Warnings& warnings, const ShortSearch& search);

}  // namespace astra::simulation::parallelism
