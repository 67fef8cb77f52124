#pragma once

#include "collectives/policy.hpp"
#include "simulation/settings/section.hpp"

namespace astra::simulation {

/// The rows `collectives.nccl.*`. One that is not set is not written.
void add_nccl_keys(Section<collectives::CollectivePolicy>& section);

}  // namespace astra::simulation
