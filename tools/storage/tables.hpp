#pragma once

#include <string>
#include <vector>

#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"
#include "tools/text/layout.hpp"

// The words and tables that the summary and the report share. A table's first row is its header.

namespace astra::storage {

/// "2,048 files (200 GiB) on 1 node, 3 epochs, policy monarch"
[[nodiscard]] std::string headline(const Scenario& scenario, const StorageResult& result);
/// What a step is, and the bandwidth that would keep the accelerators busy.
[[nodiscard]] std::string describe_step(const Scenario& scenario, const StorageResult& result);
/// What the last epoch waited for, and the start too if that cost much more.
[[nodiscard]] std::string describe_bottleneck(const Scenario& scenario,
                                              const StorageResult& result);

[[nodiscard]] std::vector<TableRow> epoch_table(const StorageResult& result);
[[nodiscard]] std::vector<TableRow> tier_table(const Scenario& scenario,
                                               const StorageResult& result);
/// Has only its header if there was one run.
[[nodiscard]] std::vector<TableRow> spread_table(const Scenario& scenario,
                                                 const StorageResult& result);

}  // namespace astra::storage
