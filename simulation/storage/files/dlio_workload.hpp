#pragma once

#include "astra_core/io/document.hpp"
#include "simulation/storage/scenario.hpp"

// The workload files of DLIO, the benchmark that MLPerf Storage runs.

namespace astra::simulation::storage {

/// Whether the document has keys that only DLIO's files have.
[[nodiscard]] bool is_dlio_workload(const Value& document);

/// Sets the dataset, the reader and the training loop, with DLIO's defaults for what the file
/// lacks. The document may also be the copy that Hydra saves beside a run's results.
void apply_dlio_workload(const Value& document, Scenario& scenario, Warnings& warnings);

}  // namespace astra::simulation::storage
