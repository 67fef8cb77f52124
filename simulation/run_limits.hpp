#pragma once

#include <span>

#include "simulation/reduce.hpp"

// A run that cannot fit is refused before the work that would show it, with an estimate.

namespace astra::simulation {

/// Refuses jobs whose ranks, calls and peers will not fit in memory, if one of so many `slices` is
/// lowered.
void refuse_too_large(std::span<const PlacedJob> jobs, std::uint32_t slices);

/// Refuses a run that, with all its shortcuts, would take too long or too much memory to play.
void refuse_too_long(const Settings& settings, const Lowered& lowered, const ReducedRun& run);

}  // namespace astra::simulation
