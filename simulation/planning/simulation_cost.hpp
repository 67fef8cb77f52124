#pragma once

#include "simulation/planning/space.hpp"

// Guesses at the work of simulating a plan. They only order a search, and predict no step time.

namespace astra::simulation::parallelism {

/// Whether the plan's stages cut across the rings of a torus, or the like. Few of its ranks are
/// then alike, so symmetry reduction saves little, and its kinds of traffic contend in ways that no
/// bound sees.
[[nodiscard]] bool is_irregular(const Problem& problem, const Choices& choices);

/// The likely work of simulating the plan, in the units of `WorkMeter`.
[[nodiscard]] double likely_work(const Problem& problem, const Choices& choices);

}  // namespace astra::simulation::parallelism
