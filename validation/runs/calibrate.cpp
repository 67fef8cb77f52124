#include "validation/runs/calibrate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/set_option.hpp"

namespace astra::validation::runs {

using simulation::Option;
using simulation::Settings;

namespace {

/// The scale of the loss. It is below that of the presets' fit, since runs of one program on one
/// machine agree better than those of different sources.
constexpr double kCalibrationNoise = 0.02;
/// A cluster file records the error as a share, which must be below 1.
constexpr double kMostRecordedError = 0.99;
/// No NPU is off by this factor. Such a time is in another unit, or of another plan.
constexpr double kWildRatio = 10;
/// The constants can absorb this factor, but a wrong batch or count of NPUs is the likelier cause.
constexpr double kSuspectRatio = 2;
/// A run that is further off after the fit gets a warning.
constexpr double kPoorFit = 0.15;

/// How far a user's machine and software may be from a preset, as the standard deviation of a
/// logarithm. Slow kernels tend to be slow together, so one run in bf16 also tells of fp8.
constexpr auto kCalibrationSpreads = std::to_array<std::pair<std::string_view, double>>({
    {"npu.efficiency.matmul", 0.1},
    {"npu.efficiency.fp8_matmul", 0.15},
    {"npu.efficiency.attention", 0.25},
    {kAllKernels, 0.1},
    {"npu.efficiency.memory", 0.2},
    {"npu.efficiency.launch_scale", 0.2},
    {"npu.efficiency.overhead_scale", 0.7},
    {"npu.efficiency.jitter_scale", 0.4},
    {"npu.library.efficiency", 0.1},
    {"collectives.nccl.nvlink_efficiency", 0.1},
    {"collectives.nccl.network_efficiency", 0.1},
});

/// Whether a cluster's own file gives the knob a value that nccl-tests measured.
bool is_measured_apart(const Knob& knob, const Settings& settings) {
  if (!knob.key.starts_with("collectives.nccl.")) return false;
  Settings plain = settings;
  plain.cluster.collectives.nccl.reset();
  return knob.get(plain) != knob.get(settings);
}

/// The run's seconds under constants that are fitted to the others.
double from_the_others(RunFit fit, std::size_t run, std::size_t count) {
  std::vector<double> weights(count, 1);
  weights[run] = 0;
  fit.fit(weights);
  fit.simulate({&run, 1});
  return fit.prediction(run).seconds;
}

bool changes_cluster(const Option& option) {
  if (option.flag != "set") return false;
  const std::span<const SettingKey> keys = simulation::settings_table().keys();
  return std::ranges::any_of(
      match_keys(keys, simulation::parse_set_option(option.text)),
      [&](const Assignment& one) { return keys[one.row].name.starts_with("cluster."); });
}

void check_distant_times(std::span<const MeasuredRun> runs, std::span<const Prediction> predictions,
                         Warnings& warnings) {
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const double ratio = runs[run].seconds / predictions[run].seconds;
    const double factor = std::max(ratio, 1 / ratio);
    if (factor >= kWildRatio) {
      throw InputError{
          runs[run].where,
          fmt::format("a step of {:g} s is too far from the predicted {:.3g} s to fit",
                      runs[run].seconds, predictions[run].seconds),
          "give the time of one step in seconds, and check the run's model, batch and NPUs"};
    }
    if (factor >= kSuspectRatio) {
      warnings.add(
          WarningCode::suspect,
          fmt::format("{}: a step of {:g} s is far from the predicted {:.3g} s; check the "
                      "run's batch, sequence length and NPUs before you trust the fit",
                      to_string(runs[run].where), runs[run].seconds, predictions[run].seconds));
    }
  }
}

}  // namespace

RunFit fit_cluster(std::span<const MeasuredRun> runs, unsigned threads,
                   const OnProgress& progress) {
  const Settings& settings = runs.front().settings;
  std::vector<Constant> constants;
  for (const auto& [key, spread] : kCalibrationSpreads) {
    const Knob& knob = knob_named({key});
    const double start = knob.get(settings);
    if (start == 0 || is_measured_apart(knob, settings)) continue;
    constants.push_back({.knob = &knob,
                         .prior = start,
                         .spread = spread,
                         .value = start,
                         .runs = every_index(runs.size())});
  }
  RunFit fit{runs, std::move(constants), kCalibrationNoise, threads, progress};
  const std::vector<double> weights(runs.size(), 1);
  fit.fit(weights);
  if (fit.renew_jacobian()) fit.fit(weights);
  return fit;
}

void set_constants(std::span<const Constant> constants, Settings& settings) {
  for (const Constant& constant : constants) {
    if (constant.value != Knob::rounded(constant.prior)) {
      constant.knob->set(settings, constant.value);
    }
  }
}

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
  Settings settings = simulation::resolve_settings(options);
  for (const MeasuredRun& run : runs) {
    if (run.settings.cluster.npu != settings.cluster.npu ||
        run.settings.cluster.name != settings.cluster.name) {
      throw InputError{run.where, "the run is on another cluster or NPU than the first",
                       "calibrate each cluster from a table of its own"};
    }
    const workloads::Plan& plan = run.settings.jobs.front().training.value().plan;
    if (plan.global_batch == 0) {
      throw InputError{run.where, "the run has no global batch, so its time says nothing",
                       "give the sequences of a step in a column \"global_batch\""};
    }
  }
  const std::vector<Prediction> before = predict(runs, threads, progress);
  check_distant_times(runs, before, warnings);

  RunFit fit = fit_cluster(runs, threads, progress);
  fit.simulate(every_index(runs.size()));

  Calibration result{.base = base_preset_of(settings)};
  const Settings unfitted = settings;
  set_constants(fit.constants(), settings);
  for (const Constant& constant : fit.constants()) {
    const Knob& knob = *constant.knob;
    const std::string old = knob.print(knob.get(unfitted));
    const std::string now = knob.print(knob.get(settings));
    if (old != now)
      result.changes.push_back({.key = std::string{knob.key}, .before = old, .after = now});
  }
  result.cluster = std::move(settings.cluster);
  workloads::CalibrationRecord& record = result.cluster.npu.calibration;
  record = {.runs = size32(runs), .stack = before.front().planned.resolved.plan.stack.name};
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto sample = [&](double seconds) {
      return SampleSet{.name = runs[run].name,
                       .samples = {{.measured = runs[run].seconds, .predicted = seconds}}};
    };
    result.before.push_back(sample(before[run].seconds));
    result.after.push_back(sample(fit.prediction(run).seconds));
    if (runs.size() > 1)
      result.leave_one_out.push_back(sample(from_the_others(fit, run, runs.size())));
    record.npus = std::max(record.npus, before[run].planned.resolved.plan.ranks());
    warnings.add(runs[run].settings.warnings);
    if (before[run].planned.resolved.chosen) {
      warnings.add(WarningCode::assumed,
                   "a run gives no parallel degree, so it is fitted with a chosen plan");
    }
    if (std::abs((fit.prediction(run).seconds / runs[run].seconds) - 1) > kPoorFit) {
      warnings.add(WarningCode::poor_fit, fmt::format("{}: the NPU's efficiency does not explain "
                                                      "this run; check its plan, stack and network",
                                                      to_string(runs[run].where)));
    }
  }
  record.error = std::min(Knob::rounded(score_of("", result.after).mean), kMostRecordedError);
  return result;
}

}  // namespace astra::validation::runs
