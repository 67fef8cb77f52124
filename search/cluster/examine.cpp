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

/// In seconds, about 100 days. A longer cutoff does not fit in a `Time`, and cuts nothing off.
constexpr double kLongestCutoff = 9e6;
/// The work of building a topology and a space of plans, which the search for plans does not count.
constexpr double kLeastExamination = 0.002;

/// The longest step of one workload with which the design could still reach the cutoff.
std::optional<Time> step_cutoff(const Candidate& candidate, std::size_t workload,
                                const ExamineOptions& options) {
  const Measure& measure = options.measure;
  Measure others = measure;
  others.weights[workload] = 0;
  const double seconds = (options.cutoff - candidate.least_score(others)) /
                         candidate.bill.factor_in(measure.objective) / measure.weights[workload] /
                         candidate.evaluations[workload].rate(measure.objective);
  if (!(seconds < kLongestCutoff)) return std::nullopt;
  // A tie may win by its cost, so rounding must not cut it off.
  return from_seconds(std::max(seconds, 0.0) * (1 + 1e-12)) + Time{1};
}

simulation::parallelism::SearchOutcome search_workload(Evaluation& evaluation,
                                                       std::optional<Time> cutoff,
                                                       const ExamineOptions& options) {
  Finding& finding = evaluation.finding;
  if (finding.plan) cutoff = std::min(cutoff.value_or(finding.time), finding.time);
  simulation::Settings settings = evaluation.settings;
  settings.threads = options.threads;
  parallelism::Found found = parallelism::find_plans(settings,
                                                     {.wanted = 1,
                                                      .memory_reserve = options.memory_reserve,
                                                      .work_limit = options.work_limit,
                                                      .tolerance = options.tolerance,
                                                      .cutoff = cutoff},
                                                     options.heartbeat);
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
Examination search_workloads(Candidate& candidate, const ExamineOptions& options) {
  const Measure& measure = options.measure;
  Examination done{.work = kLeastExamination, .is_decisive = true};
  for (std::size_t at = 0; at < candidate.evaluations.size(); ++at) {
    Evaluation& evaluation = candidate.evaluations[at];
    if (measure.weights[at] == 0) continue;
    if (!evaluation.finding.is_settled()) {
      const auto outcome =
          search_workload(evaluation, step_cutoff(candidate, at, options), options);
      done.work += outcome.work;
      done.is_decisive = done.is_decisive && outcome.finished;
      if (outcome.finished && !evaluation.finding.plan)
        return {.work = done.work, .is_decisive = true};
    }
    if (measure.objective == Objective::time_to_train && evaluation.finding.plan &&
        !evaluation.finding.days && candidate.state == Candidate::State::fixed) {
      done.work += try_plan(evaluation, *evaluation.finding.plan, options);
    }
    if (candidate.least_score(measure) > options.cutoff)
      return {.work = done.work, .is_decisive = true};
  }
  if (!done.is_decisive) ++candidate.unfinished_searches;
  return done;
}

}  // namespace

Examination examine(Candidate& candidate, const Goal& goal, const ExamineOptions& options) {
  using enum Candidate::State;
  try {
    if (candidate.state == bounded) return {.work = choose_bandwidths(candidate, goal, options)};
    Examination done = search_workloads(candidate, options);
    if (candidate.state == fixed) return done;
    candidate.state = bounded;
    return {.work = done.work};
  } catch (const InputError& error) {
    candidate.refuse(error);
    return {.work = kLeastExamination, .is_decisive = true};
  }
}

double try_plan(Evaluation& evaluation, const Plan& plan, const ExamineOptions& options) {
  Finding& finding = evaluation.finding;
  finding.plan = std::make_shared<const Plan>(plan);
  const simulation::Settings settings = evaluation.planned();
  const simulation::Result result = simulation::simulate(settings, {}, options.heartbeat);
  const simulation::JobResult& job = result.jobs.front();
  finding.time = job.time();
  finding.bound = std::min(finding.bound, finding.time);
  finding.days.reset();
  if (options.measure.objective == Objective::time_to_train) {
    finding.days = simulation::expected_run(settings, job.model->planned, result.network_in_use,
                                            job.model->later_step)
                       .days;
  }
  return (simulation::parallelism::WorkMeter::kLoweredRank * result.npus) +
         (simulation::parallelism::WorkMeter::kSimulatedTask *
          static_cast<double>(result.simulated_ops));
}

}  // namespace astra::search::design
