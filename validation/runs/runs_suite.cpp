// Whole training steps: their times, and their memory.

#include <algorithm>
#include <iterator>

#include "simulation/accuracy/run_errors.hpp"
#include "validation/runs/gpt_runs.hpp"
#include "validation/runs/refit.hpp"
#include "validation/suite.hpp"

namespace astra::validation {
namespace runs {
namespace {

/// What Calculon's own validation gives on eight Selene runs, of which the table has six.
constexpr double kCalculonOnSelene = 0.0365;

/// Limits on mean errors. Those on the fit only guard against regressions. Those on a user's runs
/// are wider, since those are predictions.
struct RunLimits {
  double all;
  double dense;
  double experts;
  double memory;
};
constexpr RunLimits kFittedLimits{.all = 0.05, .dense = 0.04, .experts = 0.13, .memory = 0.04};
constexpr RunLimits kUnseenLimits{.all = 0.10, .dense = 0.07, .experts = 0.18, .memory = 0.05};

constexpr std::string_view kFitRemark =
    "The constants of the NPUs and the stacks were fitted to these runs, so this is a fit. "
    "--refit gives the leave-one-source-out error. Calculon's 3.65% is its own figure, on the "
    "Selene runs and two more.";
constexpr std::string_view kPredictionRemark =
    "Predicted with the shipped constants, which are taken by the names of the NPU and the stack.";

/// The runs of every table. Those of a user's modern-runs.csv come last, and are scored apart.
struct AllRuns {
  std::vector<MeasuredRun> runs;
  std::size_t first_apart = 0;
};

AllRuns read_all_runs(SuiteRun& suite) {
  AllRuns all{read_runs(suite.measurements, "runs", suite.warnings)};
  const auto to_end = std::back_inserter(all.runs);
  std::ranges::move(read_gpt_runs(suite.measurements, suite.warnings), to_end);
  all.first_apart = all.runs.size();
  std::ranges::move(read_runs(suite.measurements, "modern-runs", suite.warnings), to_end);
  return all;
}

std::vector<MeasuredRun> runs_to_fit(SuiteRun& suite) {
  std::vector<MeasuredRun> runs = read_all_runs(suite).runs;
  if (runs.empty()) {
    throw InputError{{}, "there are no measured runs to fit", "give a folder with runs.csv"};
  }
  return runs;
}

void add_sample(Comparison& comparison, const MeasuredRun& run, double measured, double predicted) {
  comparison.set_named(run.family)
      .samples.push_back({.name = run.name, .measured = measured, .predicted = predicted});
}

void add_total(Comparison& comparison, std::string name, std::span<const Sample> samples,
               double limit) {
  if (samples.empty()) return;
  comparison.totals.push_back(score_of(std::move(name), samples));
  comparison.totals.back().limit = limit;
}

std::vector<Sample> all_samples(const Comparison& comparison) {
  std::vector<Sample> samples;
  for (const SampleSet& set : comparison.sets) {
    samples.insert(samples.end(), set.samples.begin(), set.samples.end());
  }
  return samples;
}

void add_built_in_totals(Comparison& times, Warnings& warnings) {
  add_total(times, "Selene", times.set_named("selene").samples, kCalculonOnSelene);
  times.totals.back().peer = kCalculonOnSelene;
  times.peer = "Calculon";
  const auto is_current = [](const Sample& run) {
    return simulation::is_quoted(run.name, run.signed_error(run.predicted));
  };
  if (std::ranges::all_of(all_samples(times), is_current)) return;
  warnings.add(WarningCode::poor_fit,
               "a run's error has moved since the constants were fitted; \"astra validate runs "
               "--refit --output .\" renews them, and the errors that summaries quote");
}

std::vector<Comparison> compare_runs(SuiteRun& suite) {
  const bool built_in = suite.measurements.built_in();
  const RunLimits& limits = built_in ? kFittedLimits : kUnseenLimits;
  const std::string remark{built_in ? kFitRemark : kPredictionRemark};
  const auto [runs, first_apart] = read_all_runs(suite);
  const std::vector<Prediction> predictions = predict(runs, suite.threads, suite.progress);

  Comparison times{.key = "runs", .title = "Training runs", .remark = remark};
  Comparison modern{.key = "modern_runs",
                    .title = built_in ? "Runs of Megatron-Core" : "Modern runs",
                    .remark = remark,
                    .repeats = built_in};
  Comparison memory{
      .key = "memory",
      .title = "Peak memory",
      .remark = "The highest allocation on any GPU. The count has no fitted constant.",
      .quantity = Comparison::Quantity::bytes};
  std::vector<Sample> dense;
  std::vector<Sample> experts;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const MeasuredRun& run = runs[index];
    const double seconds = predictions[index].seconds;
    const auto& [model, resolved, accuracy] = predictions[index].planned;
    if (index < first_apart) add_sample(times, run, run.seconds, seconds);
    const bool is_megatron_core = resolved.plan.stack.framework == workloads::Framework::megatron &&
                                  resolved.plan.flash_attention;
    if (built_in ? is_megatron_core : index >= first_apart) {
      add_sample(modern, run, run.seconds, seconds);
      (model.expert_layers() > 0 ? experts : dense)
          .push_back({.measured = run.seconds, .predicted = seconds});
    }
    if (run.peak_bytes) {
      add_sample(memory, run, *run.peak_bytes, static_cast<double>(resolved.memory.peak().count));
    }
  }
  add_total(times, "all", all_samples(times), limits.all);
  if (built_in) add_built_in_totals(times, suite.warnings);
  add_total(modern, "dense models", dense, limits.dense);
  add_total(modern, "mixtures of experts", experts, limits.experts);
  add_total(memory, "all", all_samples(memory), limits.memory);

  std::vector<Comparison> comparisons{std::move(times), std::move(modern), std::move(memory)};
  std::erase_if(comparisons, [](const Comparison& one) { return one.sets.empty(); });
  return comparisons;
}

}  // namespace
}  // namespace runs

Suite runs_suite() {
  return {
      .name = "runs",
      .compare = runs::compare_runs,
      .refit = [](SuiteRun& suite) { return runs::refit_presets(runs::runs_to_fit(suite), suite); },
      .check =
          [](SuiteRun& suite) { return runs::check_presets(runs::runs_to_fit(suite), suite); }};
}

}  // namespace astra::validation
