#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "simulation/accuracy/accuracy.hpp"
#include "simulation/planning/plan_search.hpp"

// The fastest ways to train a model that fit in memory.

namespace astra::search::parallelism {

struct Found {
  workloads::Model model;
  workloads::Machine machine;
  std::vector<std::pair<workloads::Plan, simulation::parallelism::TriedPlan>>
      best;  ///< As in `search`, with each one's whole plan.
  simulation::parallelism::SearchOutcome search;
  std::int64_t plans = 0;   ///< In the space.
  workloads::Plan request;  ///< What the settings give, before the search has chosen anything.
  Warnings warnings;
  simulation::Accuracy accuracy;  ///< Of the best.
};

/// Searches the plans of the first job, each simulated as the settings say, beside their other
/// jobs. Throws an InputError if that job is not a model's step, or if no plan can run and fits.
/// Under a cutoff, `best` may be empty.
[[nodiscard]] Found find_plans(const simulation::Settings& settings,
                               const simulation::parallelism::SearchOptions& options,
                               const OnProgress& progress = no_progress);

}  // namespace astra::search::parallelism
