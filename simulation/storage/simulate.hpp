#pragma once

#include "astra_core/parallel.hpp"
#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// Simulates the epochs of a scenario that `complete` has passed. Its runs share the `threads`.
[[nodiscard]] StorageResult simulate(const Scenario& scenario, unsigned threads = 1,
                                     const OnProgress& progress = no_progress);

}  // namespace astra::simulation::storage
