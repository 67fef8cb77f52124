#pragma once

#include <string>

#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"

// What `astra storage` prints and draws.

namespace astra::storage {

[[nodiscard]] std::string summary(const Scenario& scenario, const StorageResult& result);
[[nodiscard]] Json json(const Scenario& scenario, const StorageResult& result);
[[nodiscard]] Page page(const Scenario& scenario, const StorageResult& result);

/// The keys of a scenario, with their defaults.
[[nodiscard]] std::string key_list();
[[nodiscard]] Json keys_json();

}  // namespace astra::storage
