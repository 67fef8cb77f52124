#pragma once

#include <memory>

#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"
#include "tools/report/report.hpp"

// The result of `astra storage`.

namespace astra::tools::storage {

[[nodiscard]] Report storage_report(
    const std::shared_ptr<const simulation::storage::Scenario>& scenario,
    const std::shared_ptr<const simulation::storage::StorageResult>& result);

/// The keys of a scenario, with their defaults.
[[nodiscard]] Report keys_report();

// The drawings of the run over time, and of where the readers' bytes came from.
[[nodiscard]] Html draw_over_time(const simulation::storage::Scenario& scenario,
                                  const simulation::storage::StorageResult& result);
[[nodiscard]] Html draw_sources(const simulation::storage::Scenario& scenario,
                                const simulation::storage::StorageResult& result);

}  // namespace astra::tools::storage
