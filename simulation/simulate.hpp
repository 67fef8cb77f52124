#pragma once

#include "astra_core/parallel.hpp"
#include "simulation/result.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// The one door to the engine. Succeeds only if every node of every rank ran.
[[nodiscard]] Result simulate(const Settings& settings, const Details& details = {},
                              const OnProgress& progress = no_progress);

/// The same with workloads that are already in memory, one for each of the settings' jobs.
[[nodiscard]] Result simulate(const Settings& settings,
                              std::span<const workloads::Workload> workloads,
                              const Details& details = {});

}  // namespace astra::simulation
