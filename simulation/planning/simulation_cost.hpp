#pragma once

#include "simulation/planning/space.hpp"

// Guesses at what a plan will cost to simulate. They order a search, and give no time.

namespace astra::simulation::parallelism {

/// Whether its stages cut across the rings of a torus, or the like. Few of its ranks are then
/// alike, so it hardly folds, and its kinds of traffic meet on links in ways that no bound sees.
[[nodiscard]] bool is_irregular(const Problem& problem, const Choices& choices);

/// In the units of `WorkMeter`.
[[nodiscard]] double likely_work(const Problem& problem, const Choices& choices);

}  // namespace astra::simulation::parallelism
