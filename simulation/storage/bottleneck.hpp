#pragma once

#include <string>

#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// Says what the last epoch waited for, and the start of the run too if that cost much more.
[[nodiscard]] std::string describe_bottleneck(const Scenario& scenario,
                                              const StorageResult& result);

}  // namespace astra::simulation::storage
