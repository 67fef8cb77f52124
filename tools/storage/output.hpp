#pragma once

#include <string>

#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"

// What `astra storage` prints and draws.

namespace astra::storage {

[[nodiscard]] std::string summary(const Scenario& scenario, const StorageResult& result);
[[nodiscard]] std::string json(const Scenario& scenario, const StorageResult& result);
[[nodiscard]] std::string report(const Scenario& scenario, const StorageResult& result);

/// The keys of a scenario, with their defaults.
[[nodiscard]] std::string key_list();

}  // namespace astra::storage
