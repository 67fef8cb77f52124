#pragma once

#include "astra_core/io/document.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// Takes the quotas, block sizes and copy threads of Monarch's configuration, in its current layout
/// or its older one. The scenario's tiers, if it has any, are the same ones in the same order, and
/// keep their names and speeds.
void apply_monarch_config(const Value& config, Scenario& scenario, Warnings& warnings);

}  // namespace astra::simulation::storage
