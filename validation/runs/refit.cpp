#include "validation/runs/refit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "simulation/accuracy/run_errors.hpp"
#include "validation/runs/calibrate.hpp"
#include "validation/runs/preset_constants.hpp"

namespace astra::validation::runs {

using simulation::RunError;

namespace {

/// The error that is left in a well-predicted dense run. It weighs measurements against priors.
constexpr double kRunNoise = 0.035;
/// Flags say less about a run with experts, so its error is larger and it counts for less.
constexpr double kExpertWeight = 0.4;
/// The runs of a family share much of their error. So up to this many count in full, and more
/// count only as the square root of their number.
constexpr double kFullFamily = 6;
constexpr int kMostJacobianRounds = 3;
/// A calibration is tried on a family's smallest runs: at most this many, and at most half.
constexpr std::size_t kMostCalibrationRuns = 5;
constexpr std::size_t kLeastCalibratedFamily = 4;
/// Shipped constants are stale if a fit moves a prediction by this share.
constexpr double kStaleShare = 0.005;

using RunsByName = std::map<std::string, std::vector<std::size_t>>;

RunsByName runs_by(std::span<const MeasuredRun> runs, std::string MeasuredRun::* name) {
  RunsByName groups;
  for (std::size_t run = 0; run < runs.size(); ++run) groups[runs[run].*name].push_back(run);
  return groups;
}

std::vector<double> run_weights(std::span<const MeasuredRun> runs, const RunFit& fit) {
  std::vector<double> weights(runs.size());
  for (const auto& [family, members] : runs_by(runs, &MeasuredRun::family)) {
    const double each = std::min(std::sqrt(kFullFamily / static_cast<double>(members.size())), 1.0);
    for (const std::size_t run : members) {
      const bool experts = fit.prediction(run).planned.model.expert_layers() > 0;
      weights[run] = each * (experts ? kExpertWeight : 1);
    }
  }
  return weights;
}

/// Whether two runs train the same model on the same tokens and machine, under other plans.
bool are_one_job(std::span<const MeasuredRun> runs, const RunFit& fit, std::size_t first,
                 std::size_t second) {
  const auto size_of = [&](std::size_t run) {
    const workloads::Plan& plan = fit.prediction(run).planned.resolved.plan;
    return std::tuple{plan.ranks(), plan.global_batch, plan.seq_len, plan.precision, plan.fused};
  };
  return runs[first].publisher == runs[second].publisher && size_of(first) == size_of(second) &&
         runs[first].settings.cluster.npu == runs[second].settings.cluster.npu &&
         fit.prediction(first).planned.model == fit.prediction(second).planned.model;
}

/// Whether only the run's own source has measured its NPU's GEMM efficiency.
bool has_new_npu(std::span<const MeasuredRun> runs, const RunFit& fit, std::size_t run) {
  const auto is_of_another = [&](std::size_t other) {
    return runs[other].publisher != runs[run].publisher;
  };
  return std::ranges::none_of(fit.constants(), [&](const Constant& constant) {
    return constant.knob->key == "npu.efficiency.matmul" &&
           std::ranges::count(constant.runs, run) > 0 &&
           std::ranges::any_of(constant.runs, is_of_another);
  });
}

double error_of(const MeasuredRun& run, double seconds) { return (seconds / run.seconds) - 1; }

std::vector<RunError> fitted_errors(std::span<const MeasuredRun> runs, const RunFit& fit) {
  std::vector<RunError> errors;
  errors.reserve(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const Prediction& prediction = fit.prediction(run);
    const simulation::Cluster& cluster = runs[run].settings.cluster;
    const std::uint32_t npus = prediction.planned.resolved.plan.ranks();
    std::uint32_t job = 0;
    while (!are_one_job(runs, fit, job, run)) ++job;
    errors.push_back({.run = runs[run].name,
                      .publisher = runs[run].publisher,
                      .npu = npu_preset_of(cluster.npu),
                      .new_npu = has_new_npu(runs, fit, run),
                      .experts = prediction.planned.model.expert_layers() > 0,
                      .npus = npus,
                      .job = job,
                      .error = error_of(runs[run], prediction.seconds),
                      .network = simulation::figures_of(cluster, npus)});
  }
  return errors;
}

/// Does as a user would who had measured the smallest of these runs: calibrates on them, from
/// constants that have not seen their source, and predicts the rest.
void try_calibration(std::span<const MeasuredRun> runs, std::vector<std::size_t> members,
                     const RunFit& unseen, const SuiteRun& suite, std::span<RunError> errors) {
  if (members.size() < kLeastCalibratedFamily) return;
  std::ranges::stable_sort(
      members, {}, [&](std::size_t run) { return std::pair{errors[run].npus, runs[run].seconds}; });
  std::vector<MeasuredRun> copies;
  for (const std::size_t run : members) {
    copies.push_back(runs[run]);
    copies.back().settings = unseen.settings(run);
  }
  const std::size_t given = std::min(kMostCalibrationRuns, members.size() / 2);
  const RunFit fit = fit_cluster(std::span{copies}.first(given), suite.threads, suite.progress);
  const std::span<MeasuredRun> rest = std::span{copies}.subspan(given);
  for (MeasuredRun& run : rest) set_constants(fit.constants(), run.settings);
  const std::vector<Prediction> predictions = predict(rest, suite.threads, suite.progress);
  for (std::size_t index = 0; index < rest.size(); ++index) {
    errors[members[given + index]].calibrated_error =
        error_of(rest[index], predictions[index].seconds);
  }
}

void leave_each_source_out(std::span<const MeasuredRun> runs, const RunFit& fit,
                           const SuiteRun& suite, std::span<RunError> errors) {
  for (const auto& [publisher, members] : runs_by(runs, &MeasuredRun::publisher)) {
    std::vector<double> weights = run_weights(runs, fit);
    for (const std::size_t run : members) weights[run] = 0;
    RunFit unseen = fit;
    unseen.fit(weights);
    unseen.simulate(members);
    RunsByName alike;  // A calibration is of one program on one NPU.
    for (const std::size_t run : members) {
      errors[run].left_out_error = error_of(runs[run], unseen.prediction(run).seconds);
      alike[runs[run].family + ' ' + errors[run].npu].push_back(run);
    }
    for (const auto& [name, series] : alike) try_calibration(runs, series, unseen, suite, errors);
  }
}

/// The score of each source, and their mean.
std::vector<Score> refit_scores(std::span<const MeasuredRun> runs, std::span<const RunError> errors,
                                bool is_cross_validated) {
  std::vector<SampleSet> fitted;
  std::vector<SampleSet> leave_one_out;
  std::vector<SampleSet> calibrated;
  const auto sample = [](double error) { return Sample{.measured = 1, .predicted = 1 + error}; };
  for (const auto& [publisher, members] : runs_by(runs, &MeasuredRun::publisher)) {
    for (auto* sets : {&fitted, &leave_one_out, &calibrated}) sets->push_back({publisher});
    for (const std::size_t run : members) {
      fitted.back().samples.push_back(sample(errors[run].error));
      leave_one_out.back().samples.push_back(sample(errors[run].left_out_error));
      if (!errors[run].calibrated_error) continue;
      calibrated.back().samples.push_back(sample(*errors[run].calibrated_error));
    }
  }
  std::vector<Score> scores;
  const auto add = [&](std::string name, std::size_t first, std::size_t count) {
    const auto mean_of = [&](std::span<const SampleSet> sets) -> std::optional<double> {
      const Score score = score_of("", sets.subspan(first, count));
      return is_cross_validated && score.count > 0 ? std::optional{score.mean} : std::nullopt;
    };
    Score& score = scores.emplace_back(
        score_of(std::move(name), std::span{std::as_const(fitted)}.subspan(first, count)));
    score.count = count == 1 ? fitted[first].samples.size() : runs.size();
    score.leave_one_out = mean_of(leave_one_out);
    score.calibrated = mean_of(calibrated);
  };
  for (std::size_t source = 0; source < fitted.size(); ++source)
    add(fitted[source].name, source, 1);
  add("Mean of the sources", 0, fitted.size());
  return scores;
}

}  // namespace

Refit refit_presets(std::span<const MeasuredRun> runs, const SuiteRun& suite) {
  const std::vector<PresetConstant> constants = preset_constants();
  RunFit fit{runs, bind_to_runs(constants, runs), kRunNoise, suite.threads, suite.progress};
  const std::vector<double> weights = run_weights(runs, fit);
  fit.fit(weights);
  for (int round = 1; round < kMostJacobianRounds && fit.renew_jacobian(); ++round)
    fit.fit(weights);
  fit.simulate(every_index(runs.size()));

  std::vector<RunError> errors = fitted_errors(runs, fit);
  leave_each_source_out(runs, fit, suite, errors);
  Refit refit{.files = preset_files(constants, fit.constants()),
              .scores = refit_scores(runs, errors, true),
              .remark =
                  "Leave-one-out predicts the runs of each source from a fit to the other sources. "
                  "\"Calibrated\" then calibrates on the smallest runs of a family, and predicts "
                  "its others."};
  refit.files.push_back(
      {.path = "simulation/accuracy/run-errors.csv", .text = simulation::run_errors_table(errors)});
  return refit;
}

Refit check_presets(std::span<const MeasuredRun> runs, const SuiteRun& suite) {
  const std::vector<PresetConstant> constants = preset_constants();
  const RunFit shipped{runs, bind_to_runs(constants, runs), kRunNoise, suite.threads,
                       suite.progress};
  RunFit fit = shipped;
  fit.fit(run_weights(runs, fit));
  const std::vector<RunError> errors = fitted_errors(runs, shipped);
  Refit checked{.scores = refit_scores(runs, errors, false)};
  for (std::size_t run = 0; run < runs.size() && checked.stale.empty(); ++run) {
    const double moved = (fit.estimate(run) / shipped.prediction(run).seconds) - 1;
    if (std::abs(moved) > kStaleShare) {
      checked.stale =
          fmt::format("a fit moves the prediction of {} by {:+.1f}%", runs[run].name, 100 * moved);
    } else if (suite.measurements.built_in() &&
               !simulation::is_quoted(errors[run].run, errors[run].error)) {
      checked.stale = fmt::format("the error of {} is not the one that is quoted", runs[run].name);
    }
  }
  return checked;
}

}  // namespace astra::validation::runs
