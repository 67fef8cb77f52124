#include "validation/runs/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/set_option.hpp"
#include "validation/runs/fit_runs.hpp"

namespace astra::runs {
namespace {

/// A user's machine and software may be further from the presets than those are from their priors.
constexpr double kCalibrationDoubt = 2;
/// No NPU is this far off. Such a time is in another unit, or of another plan.
constexpr double kWildRatio = 10;
constexpr double kPoorFit = 0.15;

bool changes_cluster(const Option& option) {
  if (option.flag != "set") return false;
  const std::span<const SettingKey> keys = settings_table().keys();
  return std::ranges::any_of(
      match_keys(keys, parse_set_option(option.text)),
      [&](const Assignment& one) { return keys[one.row].name.starts_with("cluster."); });
}

void refuse_wild_times(std::span<const MeasuredRun> runs, std::span<const Prediction> predictions) {
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const double ratio = runs[run].seconds / predictions[run].seconds;
    if (ratio < kWildRatio && ratio > 1 / kWildRatio) continue;
    throw InputError{runs[run].where,
                     fmt::format("a step of {} s is too far from the predicted {:.3g} s to fit",
                                 runs[run].seconds, predictions[run].seconds),
                     "give the time of one step in seconds, and check the row's batch and NPUs"};
  }
}

}  // namespace

Calibration calibrate(std::span<const MeasuredRun> runs, unsigned threads,
                      const OnProgress& progress, Warnings& warnings) {
  // The cluster as it was given, and not as it was sized or changed for one run.
  std::vector<Option> options = runs.front().options;
  std::erase_if(options, [&](const Option& option) {
    return changes_cluster(option) && std::ranges::any_of(runs, [&](const MeasuredRun& run) {
             return std::ranges::find(run.options, option) == run.options.end();
           });
  });
  options.push_back({"npus", "auto"});
  Settings settings = resolve_settings(options);
  for (const MeasuredRun& run : runs) {
    if (run.settings.cluster.npu != settings.cluster.npu ||
        run.settings.cluster.name != settings.cluster.name) {
      throw InputError{run.where, "the run is on another cluster or NPU than the first",
                       "calibrate each cluster from a table of its own"};
    }
    const Plan& plan = run.settings.jobs.front().training.value().plan;
    if (plan.global_batch == 0) {
      throw InputError{run.where, "the run has no global batch, so its time says nothing",
                       "give the sequences of a step in a column \"global_batch\""};
    }
  }
  const std::vector<Prediction> before = predict(runs, threads, progress);
  refuse_wild_times(runs, before);

  std::vector<std::size_t> all(runs.size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  std::vector<Constant> constants;
  for (const Knob& knob : npu_knobs()) {
    if (knob.get(settings) > 0) constants.push_back({&knob, knob.get(settings), all});
  }
  const FittedRuns fitted =
      fit_runs({runs.begin(), runs.end()}, constants, kCalibrationDoubt, threads, progress);

  Calibration result;
  for (std::size_t index = 0; index < constants.size(); ++index) {
    const auto& [knob, prior, unused] = constants[index];
    knob->set(settings, fitted.values[index]);
    if (fitted.values[index] == Knob::rounded(prior)) continue;
    result.changes.push_back({fmt::format("npu.efficiency.{}", knob->key), knob->print(prior),
                              knob->print(fitted.values[index])});
  }
  result.cluster = std::move(settings.cluster);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto sample = [&](double seconds) {
      return SampleSet{runs[run].name, {{.measured = runs[run].seconds, .predicted = seconds}}};
    };
    result.before.push_back(sample(before[run].seconds));
    result.after.push_back(sample(fitted.predictions[run].seconds));
    if (runs.size() > 1) result.left_out.push_back(sample(fitted.left_out[run]));
    warnings.add(runs[run].settings.warnings);
    if (before[run].planned.resolved.chosen) {
      warnings.add(WarningCode::assumed,
                   "a run gives no parallel degree, so it is fitted with a chosen plan");
    }
    if (std::abs((fitted.predictions[run].seconds / runs[run].seconds) - 1) > kPoorFit) {
      warnings.add(WarningCode::poor_fit, fmt::format("{}: the NPU's efficiency does not explain "
                                                      "this run; check its plan, stack and network",
                                                      to_string(runs[run].where)));
    }
  }
  return result;
}

}  // namespace astra::runs
