#pragma once

#include <span>

#include "simulation/reduce.hpp"

// A run that cannot fit is refused before the work that would show it, with an estimate.

namespace astra::simulation {

/// Before lowering, for the memory that the jobs' ranks, calls and peers need.
void refuse_too_large(std::span<const PlacedJob> jobs);

/// Before playing, for the work that is left once the shortcuts have had their say.
void refuse_too_long(const Settings& settings, const Lowered& lowered, const ReducedRun& run);

}  // namespace astra::simulation
