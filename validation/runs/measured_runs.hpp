#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/preset.hpp"
#include "simulation/model_step.hpp"
#include "simulation/settings/resolve.hpp"
#include "validation/measurements.hpp"

// Tables of measured training steps, as the settings that "astra simulate" would be given.

namespace astra::validation::runs {

/// One measured training step, and the settings that simulate it.
struct MeasuredRun {
  std::string name;
  std::string family;     ///< Names one program on one machine; by default, the run's stack.
  std::string publisher;  ///< Its source. Cross-validation omits all runs of one at a time.
  Location where;
  std::vector<simulation::Option> options;
  simulation::Settings settings;  ///< The settings that those options give.
  double seconds = 0;
  std::optional<double> peak_bytes;
};

/// The column that makes a table one of step times.
constexpr std::string_view kStepTimeColumn = "seconds_per_step";
constexpr std::string_view kPeakColumn = "peak_memory_bytes";

/// Reads a user's table of step times. A column that is named as a flag or a setting gives that
/// setting, and "set" gives any, as KEY=VALUE with spaces between. They win over `common`.
[[nodiscard]] std::vector<MeasuredRun> read_step_times(const CsvTable& table,
                                                       std::span<const simulation::Option> common);

/// Reads the table NAME.csv, in which each row describes a whole run. Empty if it is absent. A
/// stack or a cluster that is not known is taken for the default, with a warning.
[[nodiscard]] std::vector<MeasuredRun> read_runs(const Measurements& measurements,
                                                 std::string_view name, Warnings& warnings);

/// Fills in the settings of a run that has its options, and refuses one that trains no model.
[[nodiscard]] MeasuredRun with_settings(MeasuredRun run);
/// The run of a row, whose time is in `time_column`. The row's other cells give its names.
[[nodiscard]] MeasuredRun run_of_row(const CsvRow& row, std::vector<simulation::Option> options,
                                     std::string_view time_column);

/// The name if it is a preset's, or the path if it is a file's; or else `otherwise`, with a
/// warning.
[[nodiscard]] std::string known_or(const Field& name, std::span<const Preset> presets,
                                   std::string_view otherwise, Warnings& warnings);

/// A run's simulated step.
struct Prediction {
  double seconds = 0;
  simulation::PlannedModel planned;
  std::int64_t ops = 0;  ///< The operations that were simulated, as a measure of its cost.
};

/// Simulates the step under these settings. An error names the run's row.
[[nodiscard]] Prediction predict(const MeasuredRun& run, const simulation::Settings& settings);
[[nodiscard]] std::vector<Prediction> predict(std::span<const MeasuredRun> runs, unsigned threads,
                                              const OnProgress& progress);

}  // namespace astra::validation::runs
