#pragma once

#include <span>

#include "astra_core/parallel.hpp"
#include "simulation/lowering/lower.hpp"
#include "simulation/result.hpp"

namespace astra {

/// Lowers jobs that have their places, takes what shortcuts apply, and plays them. With
/// `details`, it also explains the first job's time.
[[nodiscard]] Result run_jobs(const Settings& settings, const Topology& topology,
                              std::span<const PlacedJob> jobs, const Details* details = nullptr,
                              const OnProgress& progress = no_progress);

}  // namespace astra
