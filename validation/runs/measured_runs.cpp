#include "validation/runs/measured_runs.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/io/word_lines.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/stacks.hpp"
#include "simulation/simulate.hpp"

namespace astra::validation::runs {

using simulation::Option;

namespace {

constexpr std::string_view kDefaultCluster = "dgx-h100";

/// The name if it is a preset's, or the path if it is a file's; that is looked for beside the table
/// first.
std::optional<std::string> preset_or_file(const Field& name, std::span<const Preset> presets) {
  if (simulation::find_preset(name.text, presets)) return std::string{name.text};
  for (const std::filesystem::path& path :
       {std::filesystem::path{name.where.file}.parent_path() / name.text,
        std::filesystem::path{name.text}}) {
    if (std::error_code absent; !name.text.empty() && std::filesystem::exists(path, absent))
      return path;
  }
  return std::nullopt;
}

/// Whether a column is one of the table's own, which give no setting.
bool is_own_column(std::string_view column) {
  constexpr auto kOwn =
      std::to_array<std::string_view>({"run", "family", "publisher", "set", "source", "note",
                                       "notes", kPeakColumn, kStepTimeColumn});
  return std::ranges::any_of(kOwn, [&](std::string_view name) { return same_name(name, column); });
}

/// The setting that each column gives, or nothing. A misspelt one must not pass for a remark.
std::vector<std::string> setting_columns(const CsvTable& table) {
  const std::vector<KeyDescription> settings = simulation::describe_settings();
  std::vector<std::string_view> names;
  for (const auto& [key, unused] : settings) {
    if (!key.name.empty()) names.push_back(key.name);
    if (!key.name.empty() && !key.flag.argument.empty()) names.push_back(key.flag.name);
    if (!key.flag.alias.empty()) names.push_back(key.flag.alias);
  }
  std::vector<std::string> keys;
  keys.reserve(table.header().size());
  for (const std::string& column : table.header()) {
    const auto is_it = [&](std::string_view name) { return same_name(name, column); };
    const bool is_setting =
        std::ranges::any_of(names, is_it) || fold_case(column).starts_with("cluster.");
    keys.push_back(is_setting ? column : "");
    if (is_setting || is_own_column(column)) continue;
    if (const std::string_view meant = near_miss(column, names); !meant.empty()) {
      throw InputError{
          {table.field(0, 0).where.file},
          fmt::format("the column {} is no setting", excerpt(column)),
          fmt::format("did you mean \"{}\"? If it is a remark, call it \"note\"", meant)};
    }
  }
  return keys;
}

/// A cell's text, or the path of the model or stack that it names.
std::string cell_or_path(const Field& cell) {
  std::optional<std::string> known;
  if (same_name(cell.name, "workload")) known = preset_or_file(cell, workloads::model_presets());
  if (same_name(cell.name, "stack")) known = preset_or_file(cell, simulation::stack_presets());
  return known.value_or(std::string{cell.text});
}

/// The runs of a table. `text_of` gives the value of a cell that is not empty.
std::vector<MeasuredRun> step_times(const CsvTable& table, std::span<const Option> common,
                                    const auto& text_of) {
  if (table.row_count() == 0) return {};
  const std::vector<std::string> keys = setting_columns(table);
  std::vector<MeasuredRun> runs;
  runs.reserve(table.row_count());
  for (CsvRow row{table, 0}; row.index < table.row_count(); ++row.index) {
    std::vector<Option> options(common.begin(), common.end());
    for (const std::string& key : keys) {
      if (key.empty() || row[key].text.empty()) continue;
      options.push_back({"set", fmt::format("{}={}", key, text_of(row[key]))});
    }
    for (WordLines changes{row["set"].text, ""}; changes.next();) {
      for (const auto change : changes.words()) options.push_back({"set", std::string{change}});
    }
    runs.push_back(run_of_row(row, std::move(options), kStepTimeColumn));
  }
  return runs;
}

}  // namespace

std::string known_or(const Field& name, std::span<const Preset> presets, std::string_view otherwise,
                     Warnings& warnings) {
  if (auto known = preset_or_file(name, presets)) return std::move(*known);
  warnings.add(WarningCode::assumed,
               fmt::format("{}: {} {} is not known, so its runs are predicted as {}",
                           name.where.file, name.name, excerpt(name.text), otherwise));
  return std::string{otherwise};
}

MeasuredRun with_settings(MeasuredRun run) {
  run.settings = in_row(run.where, [&] { return simulation::resolve_settings(run.options); });
  if (const std::string& model = run.settings.jobs.front().workload.path;
      !workloads::is_model(model)) {
    throw InputError{run.where,
                     model.empty() ? "the run names no model"
                                   : fmt::format("{} is no model's preset or file", excerpt(model)),
                     "give a preset such as llama3-70b or a model file, in a column "
                     "\"workload\" or with --workload"};
  }
  return run;
}

MeasuredRun run_of_row(const CsvRow& row, std::vector<Option> options,
                       std::string_view time_column) {
  MeasuredRun run{.name = std::string{row["run"].text},
                  .family = std::string{row["family"].text},
                  .publisher = std::string{row["publisher"].text},
                  .where = row[time_column].where,
                  .options = std::move(options),
                  .seconds = parse_measured(row[time_column])};
  if (run.name.empty()) run.name = fmt::format("line {}", run.where.line);
  if (run.family.empty()) run.family = row["stack"].text;
  if (run.publisher.empty()) run.publisher = run.family;
  if (const Field peak = row[kPeakColumn]; !peak.text.empty()) {
    run.peak_bytes = parse_measured(peak);
  }
  return with_settings(std::move(run));
}

std::vector<MeasuredRun> read_runs(const Measurements& measurements, std::string_view name,
                                   Warnings& warnings) {
  const auto table = measurements.table(
      name, {"run", "stack", "workload", "cluster", "npus", "global_batch", kStepTimeColumn},
      {kPeakColumn});
  if (!table) return {};
  return step_times(*table, {}, [&](const Field& cell) {
    if (same_name(cell.name, "stack"))
      return known_or(cell, simulation::stack_presets(), simulation::kDefaultStack, warnings);
    if (!same_name(cell.name, "cluster")) return cell_or_path(cell);
    return known_or(cell, simulation::cluster_presets(), kDefaultCluster, warnings);
  });
}

std::vector<MeasuredRun> read_step_times(const CsvTable& table, std::span<const Option> common) {
  std::vector<MeasuredRun> runs = step_times(table, common, cell_or_path);
  if (runs.empty()) return runs;
  // A column such as "nodes" or "mbs" was meant as a setting, and the fit would absorb its loss.
  const std::vector<std::string> keys = setting_columns(table);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const std::string& column = table.header()[index];
    if (!keys[index].empty() || column.empty() || is_own_column(column)) continue;
    runs.front().settings.warnings.add(
        WarningCode::ignored,
        fmt::format("{}: the column {} is ignored; to give a setting, name it as the flag is, such "
                    "as \"npus\", \"tp\" or \"micro_batch\"",
                    runs.front().where.file, excerpt(column)));
  }
  return runs;
}

Prediction predict(const MeasuredRun& run, const simulation::Settings& settings) {
  simulation::Result result = in_row(run.where, [&] { return simulation::simulate(settings); });
  simulation::JobResult& job = result.jobs.front();
  if (!job.model) throw std::logic_error{"a measured run has no model"};
  return {.seconds = to_seconds(job.time()),
          .planned = std::move(job.model->planned),
          .ops = result.simulated_ops};
}

std::vector<Prediction> predict(std::span<const MeasuredRun> runs, unsigned threads,
                                const OnProgress& progress) {
  std::vector<Prediction> predictions(runs.size());
  parallel_for(runs.size(), threads, progress, "runs", [&](std::size_t index) {
    predictions[index] = predict(runs[index], runs[index].settings);
  });
  return predictions;
}

}  // namespace astra::validation::runs
