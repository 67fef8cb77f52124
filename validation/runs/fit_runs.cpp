#include "validation/runs/fit_runs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "validation/fit.hpp"

namespace astra::validation::runs {

using simulation::Settings;

namespace {

constexpr int kMostFitRounds = 5;
/// A local model is right to about a tenth of its drift, so within this it needs no simulation.
constexpr double kTrustedDrift = 0.02;
/// Beyond this drift, another part of the step may be on its critical path.
constexpr double kStaleDrift = 0.15;
/// The Jacobian is a finite difference, for which a constant's cost is raised by this factor.
constexpr double kCostProbe = 1.15;
/// A step of more operations than this takes its Jacobian from one of fewer micro-batches.
constexpr std::int64_t kLongStepOps = 20'000;
constexpr std::uint32_t kShortStep = 8;

double cost_ratio(const Knob& knob, double value, double anchor) {
  return knob.scale == Knob::Scale::speed ? anchor / value : value / anchor;
}

/// The fewest micro-batches that fill the plan's pipeline, and at least `kShortStep`.
std::uint32_t short_step(const workloads::Plan& plan) {
  using enum workloads::PipelineSchedule;
  if (plan.pipeline_schedule == table) return plan.micro_batches();
  const bool one_wave = plan.pipeline_schedule == one_forward_one_backward ||
                        plan.pipeline_schedule == gpipe || plan.pipeline_schedule == interleaved;
  const std::uint32_t round = one_wave ? plan.pp : 2 * plan.pp;
  return std::min(plan.micro_batches(), (kShortStep + round - 1) / round * round);
}

}  // namespace

std::vector<std::size_t> every_index(std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), std::size_t{0});
  return indices;
}

RunFit::RunFit(std::span<const MeasuredRun> runs, std::vector<Constant> constants, double noise,
               unsigned threads, OnProgress progress)
    : runs_{runs},
      constants_{std::move(constants)},
      models_(runs.size()),
      noise_{noise},
      threads_{threads},
      progress_{std::move(progress)} {
  for (std::size_t index = 0; index < constants_.size(); ++index) {
    for (const std::size_t run : constants_[index].runs) {
      models_[run].terms.push_back({.constant = index, .anchor = constants_[index].value});
    }
  }
  for_each(every_index(runs.size()), &RunFit::take_jacobian_row);
}

void RunFit::fit(std::span<const double> weights) {
  std::vector<FitParameter> parameters;
  parameters.reserve(constants_.size());
  for (const Constant& constant : constants_) {
    parameters.push_back({.prior = constant.prior,
                          .least = std::min(constant.knob->least, constant.prior),
                          .most = std::max(constant.knob->most, constant.prior),
                          .prior_weight = noise_ / constant.spread});
  }
  const Residuals residuals_at = [&](std::span<const double> trial) {
    std::vector<double> residuals(runs_.size());
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      if (weights[run] > 0) residuals[run] = std::log(estimate(run, trial) / runs_[run].seconds);
    }
    return residuals;
  };
  // A fit that stopped early would remember its start, which may have seen the omitted runs.
  FitOptions options{.robust_scale = noise_,
                     .difference_step = 1e-4,
                     .most_rounds = 60,
                     .tolerance = 1e-7,
                     .weights = {weights.begin(), weights.end()}};
  for (int round = 0; round < kMostFitRounds; ++round) {
    options.start = values();
    const std::vector<double> best = validation::fit(parameters, residuals_at, options);
    for (std::size_t index = 0; index < best.size(); ++index) {
      constants_[index].value = Knob::rounded(best[index]);
    }
    std::vector<std::size_t> moved = every_index(runs_.size());
    std::erase_if(moved, [&](std::size_t run) {
      return weights[run] == 0 || drift(run, &Term::simulated) < kTrustedDrift;
    });
    if (moved.empty()) return;
    simulate(moved);
  }
}

bool RunFit::renew_jacobian() {
  std::vector<std::size_t> stale = every_index(runs_.size());
  std::erase_if(stale, [&](std::size_t run) { return drift(run, &Term::anchor) < kStaleDrift; });
  for_each(stale, &RunFit::take_jacobian_row);
  return !stale.empty();
}

void RunFit::simulate(std::span<const std::size_t> runs) { for_each(runs, &RunFit::simulate); }

Settings RunFit::settings(std::size_t run) const {
  Settings changed = runs_[run].settings;
  for (const Term& term : models_[run].terms) {
    constants_[term.constant].knob->set(changed, constants_[term.constant].value);
  }
  return changed;
}

std::vector<double> RunFit::values() const {
  std::vector<double> all(constants_.size());
  std::ranges::transform(constants_, all.begin(), &Constant::value);
  return all;
}

// The local model is exact for one constant, as long as the critical path stays the same.
double RunFit::estimate(std::size_t run, std::span<const double> values) const {
  double seconds = models_[run].anchor_seconds;
  for (const Term& term : models_[run].terms) {
    const Knob& knob = *constants_[term.constant].knob;
    seconds *= 1 + (term.share * (cost_ratio(knob, values[term.constant], term.anchor) - 1));
  }
  return seconds;
}

double RunFit::drift(std::size_t run, double Term::* since) const {
  double sum = 0;
  for (const Term& term : models_[run].terms) {
    const Constant& constant = constants_[term.constant];
    sum += term.share * std::abs(cost_ratio(*constant.knob, constant.value, term.anchor) -
                                 cost_ratio(*constant.knob, term.*since, term.anchor));
  }
  return sum;
}

void RunFit::simulate(std::size_t run) {
  LocalModel& model = models_[run];
  const auto is_current = [&](const Term& term) {
    return term.simulated == constants_[term.constant].value;
  };
  if (model.prediction && std::ranges::all_of(model.terms, is_current)) return;
  model.prediction = std::make_shared<const Prediction>(predict(runs_[run], settings(run)));
  for (Term& term : model.terms) term.simulated = constants_[term.constant].value;
  model.anchor_seconds = 1;
  model.anchor_seconds = model.prediction->seconds / estimate(run);
}

void RunFit::take_jacobian_row(std::size_t run) {
  simulate(run);
  LocalModel& model = models_[run];
  const Prediction& whole = *model.prediction;
  Settings base = runs_[run].settings;
  workloads::Plan& plan = base.jobs.front().training.value().plan;
  plan = whole.planned.resolved.plan;  // A chosen plan must not change with the constants.
  const std::uint32_t batch = plan.global_batch;
  if (whole.ops > kLongStepOps) {
    plan.global_batch = plan.dp * plan.micro_batch * short_step(plan);
  }
  const auto seconds_with = [&](const Term* probed, double value) {
    Settings trial = base;
    for (const Term& term : model.terms) {
      constants_[term.constant].knob->set(trial, &term == probed ? value : term.simulated);
    }
    return predict(runs_[run], trial).seconds;
  };

  const double seconds = plan.global_batch == batch ? whole.seconds : seconds_with(nullptr, 0);
  for (Term& term : model.terms) {
    const Knob& knob = *constants_[term.constant].knob;
    term.anchor = term.simulated;
    if (knob.acts != nullptr && !knob.acts(base, plan)) continue;
    const double costlier =
        term.anchor * (knob.scale == Knob::Scale::speed ? 1 / kCostProbe : kCostProbe);
    const double growth = seconds_with(&term, costlier) - seconds;
    term.share = std::clamp(
        growth / (kCostProbe - 1) / (knob.once_a_step ? whole.seconds : seconds), 0.0, 1.0);
  }
  model.anchor_seconds = whole.seconds;
}

void RunFit::for_each(std::span<const std::size_t> runs, void (RunFit::*work)(std::size_t)) {
  parallel_for(runs.size(), threads_, progress_, "runs",
               [&](std::size_t index) { (this->*work)(runs[index]); });
}

}  // namespace astra::validation::runs
