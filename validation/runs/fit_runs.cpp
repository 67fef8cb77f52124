#include "validation/runs/fit_runs.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "validation/fit.hpp"

namespace astra::runs {
namespace {

constexpr int kFitRounds = 2;
/// The error that is left in a well-predicted dense run. It weighs measurements against priors.
constexpr double kRunNoise = 0.035;
/// Flags say less about a run with experts, so its error is larger and it counts for less.
constexpr double kExpertWeight = 0.4;
/// Slopes come from a cost this much higher.
constexpr double kCostProbe = 1.15;
/// A step for slopes has this many micro-batches, or one for each stage if that is more.
constexpr std::uint32_t kShortStep = 8;

/// A run's time near the constants under which it was simulated.
struct LocalModel {
  struct Term {
    std::size_t constant = 0;
    bool is_speed = false;
    double anchor = 0;
    double share = 0;  ///< Of the time, that grows with the constant's cost.
  };
  Prediction simulated;
  std::vector<Term> terms;

  /// Exact for one constant as long as the critical path stays.
  [[nodiscard]] double seconds(std::span<const double> values) const {
    double time = simulated.seconds;
    for (const auto& [constant, is_speed, anchor, share] : terms) {
      const double cost = is_speed ? anchor / values[constant] : values[constant] / anchor;
      time *= 1 + (share * (cost - 1));
    }
    return time;
  }
};

void measure_shares(const MeasuredRun& run, std::span<const Constant> constants,
                    LocalModel& model) {
  Settings shorter = run.settings;
  Plan& plan = shorter.jobs.front().training.value().plan;
  plan = model.simulated.planned.resolved.plan;
  plan.global_batch =
      plan.dp * plan.micro_batch * std::min(plan.micro_batches(), std::max(plan.pp, kShortStep));
  const double seconds = predict(run, shorter).seconds;
  for (LocalModel::Term& term : model.terms) {
    Settings costlier = shorter;
    constants[term.constant].knob->set(costlier,
                                       term.anchor * (term.is_speed ? 1 / kCostProbe : kCostProbe));
    const double growth = (predict(run, costlier).seconds / seconds) - 1;
    const bool is_once = constants[term.constant].knob->once_a_step;
    term.share = std::clamp(
        growth / (kCostProbe - 1) * (is_once ? seconds / model.simulated.seconds : 1), 0.0, 1.0);
  }
}

}  // namespace

FittedRuns fit_runs(std::vector<MeasuredRun> runs, std::span<const Constant> constants,
                    double doubt, unsigned threads, const OnProgress& progress) {
  FittedRuns fitted;
  std::vector<FitParameter> parameters;
  std::vector<LocalModel> models(runs.size());
  for (const auto& [knob, prior, sharers] : constants) {
    for (const std::size_t run : sharers) {
      models[run].terms.push_back({parameters.size(), knob->scale == Knob::Scale::speed});
    }
    parameters.push_back({prior, std::min(knob->least, prior), std::max(knob->most, prior),
                          kRunNoise / (doubt * knob->spread)});
    fitted.values.push_back(prior);
  }

  std::atomic<std::size_t> done = 0;
  const auto simulate_all = [&](bool with_shares) {
    parallel_for(runs.size(), threads, [&](std::size_t run) {
      for (LocalModel::Term& term : models[run].terms) {
        term.anchor = fitted.values[term.constant];
        constants[term.constant].knob->set(runs[run].settings, term.anchor);
      }
      models[run].simulated = predict(runs[run], runs[run].settings);
      if (with_shares) measure_shares(runs[run], constants, models[run]);
      progress("runs", ++done, (kFitRounds + 1) * runs.size());
    });
  };
  const Residuals residuals = [&](std::span<const double> values) {
    std::vector<double> misses(runs.size());
    for (std::size_t run = 0; run < runs.size(); ++run) {
      misses[run] = std::log(models[run].seconds(values) / runs[run].seconds);
    }
    return misses;
  };

  simulate_all(true);
  FitOptions options{.robust_scale = kRunNoise, .probe = 1e-3};
  for (const LocalModel& model : models) {
    options.weights.push_back(model.simulated.planned.model.expert_layers() > 0 ? kExpertWeight
                                                                                : 1);
  }
  for (int round = 1; round <= kFitRounds; ++round) {
    options.start = fit(parameters, residuals, options);
    std::ranges::transform(options.start, fitted.values.begin(), Knob::rounded);
    simulate_all(round < kFitRounds);
  }

  fitted.left_out.resize(runs.size());
  options.start.clear();  // A start that had seen the run would flatter a fit that stops early.
  parallel_for(runs.size(), threads, [&](std::size_t run) {
    FitOptions without = options;
    without.weights[run] = 0;
    fitted.left_out[run] = models[run].seconds(fit(parameters, residuals, without));
  });
  for (LocalModel& model : models) fitted.predictions.push_back(std::move(model.simulated));
  return fitted;
}

}  // namespace astra::runs
