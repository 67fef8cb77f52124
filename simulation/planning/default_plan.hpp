#pragma once

#include "simulation/planning/problem.hpp"

namespace astra::parallelism {

/// The plan for a job that gives no degree: the best that a short search finds for it alone on its
/// NPUs, or if none fits, the one that needs least memory. The choice does not depend on the grain,
/// the shortcuts or a backend's finer detail, so that those can be compared on one plan.
[[nodiscard]] PlanChoice choose_plan(const Settings& settings, const Job& job,
                                     const Topology& topology, const Placer& placer,
                                     const Model& model, Warnings& warnings);

}  // namespace astra::parallelism
