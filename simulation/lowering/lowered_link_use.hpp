#pragma once

#include <vector>

#include "simulation/analysis/link_use.hpp"
#include "simulation/lowering/lower.hpp"

namespace astra::simulation {

/// What the whole of the lowered jobs puts on the link of each resource, even if only a slice was
/// lowered.
[[nodiscard]] std::vector<LinkUse> link_use_of(const topologies::Topology& topology,
                                               const Lowered& lowered);

}  // namespace astra::simulation
