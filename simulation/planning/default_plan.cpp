#include "simulation/planning/default_plan.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/core.h>

#include "simulation/planning/crowds.hpp"
#include "simulation/planning/plan_search.hpp"
#include "simulation/run.hpp"
#include "workloads/transformer/generate.hpp"

namespace astra::parallelism {
namespace {

/// Most searches end at a tenth of this work, once nothing is left that could gain the tolerance.
constexpr SearchOptions kShortSearch{
    .wanted = 1, .work_limit = 3, .tolerance = 0.02, .trusts_estimates = true};

TriedPlan run_alone(const Problem& problem, Plan plan, const OnProgress& progress) {
  Placer placer = problem.placer;
  placer.locate(problem.job(), plan);
  const Workload step = generate_step(problem.model, plan, problem.machine.npu);
  Warnings repeated;  // By the simulation of the plan that is chosen.
  const PlacedJob placed{&problem.job(), &step, placer.place(problem.job(), plan, repeated)};
  const Result result =
      run_jobs(problem.settings, problem.topology, {&placed, 1}, nullptr, progress);
  return {.time = result.jobs.front().time(),
          .peak_memory = memory_use(problem.model, plan, problem.machine.npu).peak()};
}

std::string reason_for(const SearchOutcome& outcome, const Npu& npu) {
  const std::string_view rivals = npu.memory == Bytes{} ? "plan" : "plan that fits";
  if (outcome.lower_bound >= outcome.best.front().time) {
    return fmt::format("a search shows that no {} is faster", rivals);
  }
  const double gain = 1 - (1 / (1 + outcome.gap()));
  return fmt::format(
      "a short search shows that no {} would save more than {}{:.0f}%{}", rivals,
      outcome.best.front().estimated ? "about " : "", std::ceil(100 * gain),
      gain <= kShortSearch.tolerance ? "" : "; \"optimize parallelism\" searches further");
}

}  // namespace

PlanChoice choose_plan(const Settings& settings, const Job& job, const Topology& topology,
                       const Placer& placer, const Model& model, Warnings& warnings) {
  Job modelled = job;
  modelled.timing = Timing::automatic;
  Problem problem{at_default_fidelity(settings), modelled, topology, placer, model};

  // If the stack can run nothing that has the given values, a warning will say why.
  for (const Framework framework : {problem.request.stack.framework, Framework::any}) {
    problem.request.stack.framework = framework;
    const Space space{problem};
    const SearchOutcome outcome = search_plans(problem, space, kShortSearch,
                                               [&](const Plan& plan, const OnProgress& progress) {
                                                 return run_alone(problem, plan, progress);
                                               });
    if (outcome.best.empty() && !outcome.smallest) continue;
    // An estimate misses contention. With equal speeds ranks fold, so the engine can confirm plans.
    if (!outcome.best.empty() && outcome.best[0].estimated && settings.speed_spread > 0) {
      Settings even = settings;
      even.speed_spread = 0;
      PlanChoice choice = choose_plan(even, job, topology, placer, model, warnings);
      choice.reason = "without the spread of speeds, " + choice.reason;
      return choice;
    }
    warnings.add(outcome.warnings);
    PlanChoice choice{
        space.plan(outcome.best.empty() ? *outcome.smallest : outcome.best[0].choices),
        outcome.best.empty() ? "no plan fits, and it needs least memory"
                             : reason_for(outcome, problem.machine.npu)};
    choice.plan.stack = job.training.value_or(Training{}).plan.stack;
    return choice;
  }
  throw InputError{{}, "no plan has all the values that are given", "leave some of them out"};
}

}  // namespace astra::parallelism
