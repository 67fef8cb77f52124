#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "simulation/accuracy/accuracy.hpp"
#include "simulation/planning/plan_search.hpp"

// The fastest ways to train a model that fit in memory.

namespace astra::search::parallelism {

/// The result of a search for plans.
struct Found {
  workloads::Model model;
  workloads::Machine machine;
  /// The best plans as `search` lists them, each as a whole `Plan` and with its results.
  std::vector<std::pair<workloads::Plan, simulation::parallelism::TriedPlan>> best;
  simulation::parallelism::SearchOutcome search;
  std::int64_t plans = 0;   ///< How many plans the space has.
  workloads::Plan request;  ///< What the settings give, before the search has chosen anything.
  Warnings warnings;
  simulation::Accuracy accuracy;  ///< The accuracy of the best plan's time.
};

/// Searches the plans of the first job, each simulated as the settings say, beside their other
/// jobs. Throws an InputError if that job is not a model's step, or if no plan can run and fits.
/// Under a cutoff, `best` may be empty.
[[nodiscard]] Found find_plans(const simulation::Settings& settings,
                               const simulation::parallelism::SearchOptions& options,
                               const OnProgress& progress = no_progress);

}  // namespace astra::search::parallelism
