#pragma once

#include "simulation/settings/settings.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// Simulates the settings' job, and gives the scenario its step time, a model's batch, and the
/// nodes and accelerators that the scenario leaves open.
void take_step_from(const Settings& settings, Scenario& scenario);

}  // namespace astra::simulation::storage
