#include "search/cluster/examine.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "search/cluster/free_bandwidth.hpp"
#include "search/parallelism/search.hpp"
#include "simulation/forecast/expected_run.hpp"
#include "simulation/planning/work.hpp"
#include "simulation/simulate.hpp"

namespace astra::search::design {

using workloads::Plan;

namespace {

using simulation::parallelism::WorkMeter;

/// About 100 days. A longer cutoff is beyond a `Time`, and cuts nothing off.
constexpr double kLongestCutoff = 9e6;
/// To build a topology and a space of plans, which a search does not count.
constexpr double kLeastExamination = 0.002;

/// The longest step of one workload with which the design could still reach the cutoff.
std::optional<Time> step_cutoff(const Candidate& candidate, std::size_t workload,
                                const Inquiry& inquiry) {
  const Measure& measure = inquiry.measure;
  Measure others = measure;
  others.weights[workload] = 0;
  const double seconds = (inquiry.cutoff - candidate.least_score(others)) /
                         candidate.bill.factor_in(measure.objective) / measure.weights[workload] /
                         candidate.loads[workload].rate(measure.objective);
  if (!(seconds < kLongestCutoff)) return std::nullopt;
  // A tie may win by its cost, so rounding must not cut it off.
  return from_seconds(std::max(seconds, 0.0) * (1 + 1e-12)) + Time{1};
}

simulation::parallelism::SearchOutcome search_load(Load& load, std::optional<Time> cutoff,
                                                   const Inquiry& inquiry) {
  Finding& finding = load.finding;
  if (finding.plan) cutoff = std::min(cutoff.value_or(finding.time), finding.time);
  simulation::Settings settings = load.settings;
  settings.threads = inquiry.threads;
  parallelism::Found found = parallelism::find_plans(settings,
                                                     {.wanted = 1,
                                                      .memory_reserve = inquiry.memory_reserve,
                                                      .work_limit = inquiry.work_limit,
                                                      .tolerance = inquiry.tolerance,
                                                      .cutoff = cutoff},
                                                     inquiry.heartbeat);
  if (!found.best.empty() && (!finding.plan || found.best.front().second.time < finding.time)) {
    finding.plan = std::make_shared<const Plan>(found.best.front().first);
    finding.time = found.best.front().second.time;
    finding.days.reset();
  }
  finding.bound = std::max(finding.bound, found.search.lower_bound);
  if (finding.plan) finding.bound = std::min(finding.bound, finding.time);
  return std::move(found.search);
}

/// Searches each workload that is not settled, until the design is known to pass the cutoff.
Examination search_loads(Candidate& candidate, const Inquiry& inquiry) {
  const Measure& measure = inquiry.measure;
  Examination done{kLeastExamination, true};
  for (std::size_t at = 0; at < candidate.loads.size(); ++at) {
    Load& load = candidate.loads[at];
    if (measure.weights[at] == 0) continue;
    if (!load.finding.is_settled()) {
      const auto outcome = search_load(load, step_cutoff(candidate, at, inquiry), inquiry);
      done.work += outcome.work;
      done.is_decisive = done.is_decisive && outcome.finished;
      if (outcome.finished && !load.finding.plan) return {done.work, true};
    }
    if (measure.objective == Objective::time_to_train && load.finding.plan && !load.finding.days &&
        candidate.stage == Candidate::Stage::fixed) {
      done.work += try_plan(load, *load.finding.plan, inquiry);
    }
    if (candidate.least_score(measure) > inquiry.cutoff) return {done.work, true};
  }
  if (!done.is_decisive) ++candidate.unfinished_searches;
  return done;
}

}  // namespace

Examination examine(Candidate& candidate, const Goal& goal, const Inquiry& inquiry) {
  using enum Candidate::Stage;
  try {
    if (candidate.stage == bounded) return {choose_bandwidths(candidate, goal, inquiry)};
    Examination done = search_loads(candidate, inquiry);
    if (candidate.stage == fixed) return done;
    candidate.stage = bounded;
    return {done.work};
  } catch (const InputError& error) {
    candidate.refuse(error);
    return {kLeastExamination, true};
  }
}

double try_plan(Load& load, const Plan& plan, const Inquiry& inquiry) {
  Finding& finding = load.finding;
  finding.plan = std::make_shared<const Plan>(plan);
  const simulation::Settings settings = load.planned();
  const simulation::Result result = simulation::simulate(settings, {}, inquiry.heartbeat);
  const simulation::JobResult& job = result.jobs.front();
  finding.time = job.time();
  finding.bound = std::min(finding.bound, finding.time);
  finding.days.reset();
  if (inquiry.measure.objective == Objective::time_to_train) {
    finding.days =
        simulation::expected_run(settings, job.model->planned, result.network_in_use, job.time())
            .days;
  }
  return (simulation::parallelism::WorkMeter::kLoweredRank * result.npus) +
         (simulation::parallelism::WorkMeter::kSimulatedTask *
          static_cast<double>(result.simulated_ops));
}

}  // namespace astra::search::design
