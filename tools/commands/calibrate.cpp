#include "validation/runs/calibrate.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "tools/calibrate/report.hpp"
#include "tools/command.hpp"
#include "tools/report/report.hpp"
#include "validation/collectives/calibrate_curves.hpp"
#include "validation/runs/logged_runs.hpp"
#include "workloads/kineto/reader.hpp"
#include "workloads/launch/megatron_log.hpp"

namespace astra::tools {

using simulation::Arguments;
using validation::Calibration;

namespace {

using MeasuredFiles = std::span<const validation::curves::MeasuredFile>;

struct CalibrateRequest {
  std::vector<std::string> paths;
  std::optional<validation::curves::Test> test;
  std::optional<std::string> output;
};

std::vector<validation::curves::MeasuredFile> calibrate_inputs(std::span<const std::string> paths) {
  std::vector<validation::curves::MeasuredFile> files;
  // The files of profiles that are named one by one are the ranks of one run.
  validation::curves::MeasuredFile ranks;
  for (const std::string& path : paths) {
    std::vector<std::string> profiles = workloads::find_profiles(path);
    if (profiles.empty()) {
      files.push_back({path, read_text(path)});
    } else if (profiles.front() != path) {
      files.push_back({path, "", std::move(profiles)});
    } else {
      if (ranks.profiles.empty()) ranks.path = path;
      ranks.profiles.push_back(path);
    }
  }
  if (!ranks.profiles.empty()) files.push_back(std::move(ranks));
  return files;
}

void check_calibrate_outputs(const Arguments& arguments, const simulation::Settings& settings,
                             MeasuredFiles files) {
  std::vector<std::string> inputs = simulation::input_files(settings);
  inputs.reserve(inputs.size() + files.size());
  for (const validation::curves::MeasuredFile& file : files) {
    inputs.push_back(file.path);
    inputs.insert(inputs.end(), file.profiles.begin(), file.profiles.end());
  }
  simulation::check_outputs(arguments, inputs);
}

Calibration calibrate_to_curves(const CalibrateRequest& request, const Arguments& arguments,
                                MeasuredFiles files, Warnings& warnings) {
  const validation::curves::UserCurves user =
      validation::curves::read_user_curves(files, arguments.settings, request.test, warnings);
  for (const auto& [key, unused] : simulation::flags_on(std::array{Topic::workload, Topic::plan})) {
    if (!simulation::gives_any(arguments.settings, {key.flag.name})) continue;
    throw simulation::UsageError{
        fmt::format("--{} applies to step times, not to collectives", key.flag.name),
        "leave it out"};
  }
  warnings.add(user.settings.warnings);
  check_calibrate_outputs(arguments, user.settings, files);
  return validation::curves::calibrate(user, arguments.progress, warnings);
}

bool is_table_of_steps(const validation::curves::MeasuredFile& file) {
  // A header may part its words in any of these ways.
  std::string text = fold_case(file.text);
  std::ranges::replace_if(text, [](char c) { return c == ' ' || c == '-'; }, '_');
  return text.find(validation::runs::kStepTimeColumn) != std::string::npos;
}

/// Whether the file is a Megatron log, or the tail of one.
bool is_log_of_steps(const validation::curves::MeasuredFile& file) {
  return workloads::is_megatron_log(file.text) ||
         (!is_table_of_steps(file) && !workloads::logged_step_seconds(file.text).empty());
}

/// Whether the file gives step times. A profile does if the user says what it trained; otherwise it
/// gives collectives.
bool has_step_times(const validation::curves::MeasuredFile& file, const Arguments& arguments) {
  if (!file.profiles.empty()) return simulation::gives_any(arguments.settings, {"workload"});
  return is_log_of_steps(file) || is_table_of_steps(file);
}

std::vector<validation::runs::MeasuredRun> runs_in(const validation::curves::MeasuredFile& file,
                                                   const Arguments& arguments, Warnings& warnings) {
  if (!has_step_times(file, arguments)) {
    throw InputError{{file.path},
                     "has no step times, and cannot be fitted together with them",
                     "fit the collectives first, and give the result as --cluster to the steps"};
  }
  if (!file.profiles.empty()) {
    return {
        validation::runs::run_of_profile(file.path, file.profiles, arguments.settings, warnings)};
  }
  if (is_log_of_steps(file)) {
    return {validation::runs::run_of_log(file.path, file.text, arguments.settings)};
  }
  const CsvTable table{file.text, file.path, {&validation::runs::kStepTimeColumn, 1}};
  if (table.row_count() == 0) {
    throw InputError{{file.path}, "has no measured times", "give a row for each run"};
  }
  return validation::runs::read_step_times(table, arguments.settings);
}

Calibration calibrate_to_steps(const CalibrateRequest& request, const Arguments& arguments,
                               MeasuredFiles files, Warnings& warnings) {
  if (request.test) {
    throw simulation::UsageError{"--collective does not apply to step times", "leave it out"};
  }
  std::vector<validation::runs::MeasuredRun> steps;
  for (const validation::curves::MeasuredFile& file : files) {
    std::ranges::move(runs_in(file, arguments, warnings), std::back_inserter(steps));
  }
  for (const validation::runs::MeasuredRun& run : steps) {
    check_calibrate_outputs(arguments, run.settings, files);
  }
  return validation::runs::calibrate(steps, steps.front().settings.threads, arguments.progress,
                                     warnings);
}

/// The mean errors by which a fit is judged.
struct FitErrors {
  explicit FitErrors(const Calibration& calibration)
      : before{validation::score_of("", calibration.before).mean},
        after{validation::score_of("", calibration.after).mean},
        leave_one_out{validation::score_of("", calibration.leave_one_out).mean} {}

  /// A fit always looks better on its own measurements, even where it has only learnt their noise.
  [[nodiscard]] bool predicts_worse() const {
    constexpr double kNoticeable = 0.005;
    return leave_one_out > before + kNoticeable;
  }

  double before;
  double after;
  double leave_one_out;
};

/// Why the fit must not be used; nothing if it is near enough. A far fit means that the cluster is
/// not the one that was measured, and that its constants have been bent to hide that.
std::optional<InputError> far_fit_failure(const FitErrors& errors) {
  constexpr double kMostError = 0.25;
  if (errors.after > kMostError) {
    return InputError{{},
                      fmt::format("the fit is still {:.0f}% off", 100 * errors.after),
                      "check that --cluster, the collective and the unit of time are those that "
                      "were measured; --report shows its residuals"};
  }
  if (errors.leave_one_out > std::max(2 * errors.before, kMostError)) {
    return InputError{
        {},
        fmt::format("the fit's leave-one-out error is {:.0f}%, against {:.0f}% without a fit",
                    100 * errors.leave_one_out, 100 * errors.before),
        "the measurements disagree, so keep the cluster as it is; take more of them, and of a "
        "profile give every rank"};
  }
  return std::nullopt;
}

Report run_calibrate(const CalibrateRequest& request, const Arguments& arguments) {
  const std::vector<validation::curves::MeasuredFile> files = calibrate_inputs(request.paths);
  Warnings warnings;
  const auto has_steps = [&](const auto& file) { return has_step_times(file, arguments); };
  const auto calibration = kept(std::ranges::any_of(files, has_steps)
                                    ? calibrate_to_steps(request, arguments, files, warnings)
                                    : calibrate_to_curves(request, arguments, files, warnings));
  const FitErrors errors{*calibration};
  const std::optional<InputError> failure = far_fit_failure(errors);
  if (errors.predicts_worse()) {
    warnings.add(WarningCode::poor_fit,
                 "under leave-one-out cross-validation, the fit predicts worse than the cluster "
                 "did before; keep that cluster, or measure more");
  } else if (failure && !request.output) {
    warnings.add(WarningCode::poor_fit, fmt::format("{}; {}", failure->problem(), failure->hint()));
  }
  const auto output = failure ? std::nullopt : request.output;
  if (output) {
    write_file(*output, "# Fitted by astra calibrate.\n" +
                            validation::cluster_file(calibration->cluster, calibration->base));
  }
  Report report =
      calibrate::calibration_report(calibration, output, !failure && !errors.predicts_worse());
  report.warnings = warnings;
  if (failure && request.output) {
    report.failure = fmt::format("{}, so no cluster file is written\n  hint: {}",
                                 failure->problem(), failure->hint());
  }
  return report;
}

}  // namespace

Command calibrate_command() {
  using R = CalibrateRequest;
  return make_command(
      {.name = "calibrate",
       .operand = "FILE...",
       .summary =
           "Fits a cluster file to step times, PyTorch profiles, or Megatron or nccl-tests logs",
       .example =
           "calibrate examples/all-reduce.csv --cluster dgx-h100 --npus 16 --output mine.yml",
       .topics = {Topic::workload, Topic::plan, Topic::cluster, Topic::collectives,
                  Topic::simulation},
       .main_table = "measurements",
       .accuracy = "The errors after calibration are those of a fit. Only the leave-one-out error "
                   "is that of a prediction."},
      run_calibrate,
      {
          {operand("file"), &R::paths, flag_codec::kFile},
          {flag("collective", "KIND",
                "What was measured, where a file does not say: all-reduce, all-gather, sendrecv "
                "and so on"),
           &R::test, flag_codec::kParsedBy<validation::curves::parse_test>},
          {output_flag(
               "output", "FILE",
               "Writes the fitted cluster file, unless the fit ends more than 25% off on average, "
               "or predicts far worse than no fit"),
           &R::output, flag_codec::kFile},
      });
}

}  // namespace astra::tools
