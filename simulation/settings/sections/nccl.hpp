#pragma once

#include "collectives/policy.hpp"
#include "simulation/settings/section.hpp"

namespace astra {

/// The rows `collectives.nccl.*`. One that is not set is not written.
void add_nccl_keys(Section<CollectivePolicy>& section);

}  // namespace astra
