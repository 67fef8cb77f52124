#pragma once

#include <span>

#include "simulation/result.hpp"

// Where a backend has counted what its links carried, that replaces what the footprints predict.

namespace astra {

/// Sets the busiest link of each axis.
void use_counters(const NetworkCounters& counters, std::span<AxisUse> axes);

/// Does the same for a result that has counters, and corrects its explanation.
void use_counters(Result& result);

}  // namespace astra
