#pragma once

#include <array>
#include <vector>

#include "validation/measurements.hpp"
#include "validation/storage/frontera.hpp"
#include "validation/suite.hpp"

namespace astra::validation::storage::frontera {

/// A run's measured times.
struct MeasuredRun {
  Run run;
  std::array<double, kEpochs> epoch_seconds{};
  double total_seconds = 0;
};

/// The run that a row names in the columns framework, dataset_gib and model.
[[nodiscard]] Run read_run(const CsvTable& table, std::size_t row, Setup setup);

/// The rows of measured_epochs.csv, if there is one, but for those that are not simulated.
[[nodiscard]] std::vector<MeasuredRun> read_epochs(const Measurements& measurements);

/// Fits the constants to the lustre and local runs. The runs with Monarch stay predictions.
[[nodiscard]] Constants fit_constants(std::span<const MeasuredRun> measured, SuiteRun& suite);

}  // namespace astra::validation::storage::frontera
