#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/model_step.hpp"
#include "simulation/settings/resolve.hpp"
#include "validation/measurements.hpp"

// Tables of measured training steps, as the settings that "astra simulate" would be given.

namespace astra::runs {

struct MeasuredRun {
  std::string name;
  std::string family;  ///< Its stack as the table names it, which may be unknown to us.
  Location where;
  std::vector<Option> options;
  Settings settings;  ///< That those give.
  double seconds = 0;
  std::optional<double> peak_bytes;
};

/// training-runs.csv: GPT-style models, each described by its columns. Empty if it is not there.
[[nodiscard]] std::vector<MeasuredRun> read_training_runs(const Measurements& measurements,
                                                          Warnings& warnings);
/// modern-runs.csv, which is a table of step times. Empty if it is not there.
[[nodiscard]] std::vector<MeasuredRun> read_modern_runs(const Measurements& measurements,
                                                        Warnings& warnings);

/// The column that makes a table one of step times.
constexpr std::string_view kStepTimeColumn = "seconds_per_step";

/// A column that is named as a flag or a setting gives it, and "set" gives any, as KEY=VALUE with
/// spaces between. They win over `common`.
[[nodiscard]] std::vector<MeasuredRun> read_step_times(const CsvTable& table,
                                                       std::span<const Option> common);

struct Prediction {
  double seconds = 0;
  PlannedModel planned;
};

/// Simulates the step under these settings. An error names the run's row.
[[nodiscard]] Prediction predict(const MeasuredRun& run, const Settings& settings);
[[nodiscard]] std::vector<Prediction> predict(std::span<const MeasuredRun> runs, unsigned threads,
                                              const OnProgress& progress);

}  // namespace astra::runs
