#pragma once

#include "astra_core/parallel.hpp"
#include "simulation/result.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// Loads the settings' jobs, places them on the cluster, and simulates them together. Throws an
/// InputError unless every operation of every rank ran.
[[nodiscard]] Result simulate(const Settings& settings, const Details& details = {},
                              const OnProgress& progress = no_progress);

/// Simulates workloads that are already in memory, one for each of the settings' jobs.
[[nodiscard]] Result simulate(const Settings& settings,
                              std::span<const workloads::Workload> workloads,
                              const Details& details = {});

}  // namespace astra::simulation
