#include "simulation/planning/default_plan.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "simulation/local_steps.hpp"
#include "simulation/planning/plan_search.hpp"
#include "simulation/planning/step_bounds.hpp"
#include "simulation/run.hpp"

namespace astra::simulation::parallelism {

using topologies::Routing;
using workloads::PlanChoice;

namespace {

constexpr double kShortTolerance = 0.02;
/// A plan that seems this much slower than the leader is passed over, however sure its time is.
constexpr double kClearlySlower = 1.1;
/// The most estimated plans that are then simulated. Each takes as long as the user's own run.
constexpr int kMostConfirmed = 2;

TriedPlan run_alone(const Problem& problem, workloads::Plan plan, const OnProgress& progress) {
  Placer placer = problem.placer;
  locate_plan(problem.topology, placer, problem.job(), plan);
  Warnings repeated;  // The simulation of the chosen plan gives these again.
  const std::vector<NpuId> npus = placer.place(problem.job(), plan, repeated);
  const MeanStep step = generate_mean_step(problem.settings, problem.job(), problem.topology, npus,
                                           problem.model, plan);
  const PlacedJob placed{&problem.job(), &step.workload, npus};
  const Result result =
      run_jobs(problem.settings, problem.topology, {&placed, 1}, nullptr, progress);
  return {.time = result.jobs.front().time(),
          .peak_memory = workloads::memory_use(problem.model, plan, problem.machine.npu).peak()};
}

SearchOutcome search_briefly(const Problem& problem, const Space& space,
                             const ShortSearch& search) {
  const auto simulator = [&](const workloads::Plan& plan, const OnProgress& engine_progress) {
    return run_alone(problem, plan, engine_progress);
  };
  const SearchOptions options{.wanted = 1,
                              .work_limit = search.work_limit,
                              .tolerance = kShortTolerance,
                              .trusts_estimates = true};
  return search_plans(problem, space, options, simulator, search.progress);
}

std::string reason_for(const SearchOutcome& outcome, const workloads::Npu& npu) {
  const std::string_view rivals = npu.memory == Bytes{} ? "plan" : "plan that fits";
  if (outcome.lower_bound >= outcome.best.front().time) {
    return fmt::format("a search shows that no {} is faster", rivals);
  }
  const double gain = 1 - (1 / (1 + outcome.gap()));
  return fmt::format("a short search shows that no {} would save more than {}{:.0f}%{}", rivals,
                     outcome.best.front().estimated ? "about " : "", std::ceil(100 * gain),
                     gain <= kShortTolerance ? "" : "; \"optimize parallelism\" searches further");
}

/// Removes from the settings all that makes ranks unlike. Returns words for what it removed, or
/// none.
std::string even_out(Settings& settings, bool placed_by_file) {
  std::string removed;
  const auto note = [&](bool is_present, std::string_view what) {
    if (is_present) removed += fmt::format("{}{}", removed.empty() ? "" : " or ", what);
  };
  topologies::NetworkSpec& network = settings.cluster.network;
  note(settings.speed_spread > 0, "the spread of speeds");
  settings.speed_spread = 0;
  note(!settings.slow_npus.empty() || !network.faults.empty(), "the faults");
  settings.slow_npus.clear();
  network.faults.clear();
  note(network.routing == Routing::ecmp, "hashed routes");
  if (network.routing == Routing::ecmp) network.routing = Routing::spray;
  std::string& placement = settings.jobs.front().placement;
  note(!placed_by_file && !same_name(placement, "packed"), "the scattered placement");
  if (!placed_by_file) placement = "packed";
  return removed;
}

/// Simulates the estimated plans at the head of the list, whatever that takes, until none that is
/// left seems faster. Only a plan that was simulated can then lead.
void confirm_leaders(const Problem& problem, const Space& space, SearchOutcome& outcome,
                     const OnProgress& progress) {
  std::optional<TriedPlan> best;
  int confirmed = 0;
  for (TriedPlan trial : outcome.tried) {
    if (best && trial.time >= best->time) break;
    if (trial.estimated) {
      if (confirmed++ >= kMostConfirmed) continue;
      trial.time = run_alone(problem, space.plan(trial.choices), progress).time;
      trial.estimated = false;
    }
    if (!best || trial.time < best->time) best = trial;
  }
  outcome.best = {*best};
}

/// Chooses where the leader is only an estimate. An estimate misses contention, which is worst
/// where ranks are unlike. So the search is repeated with all ranks alike, where symmetry reduction
/// lets the engine confirm plans. That winner is taken, unless the bounds show that the real
/// cluster slows it.
PlanChoice settle_estimate(const Problem& problem, const Space& space, SearchOutcome outcome,
                           const ShortSearch& search) {
  Settings even = problem.settings;
  const std::string removed = even_out(even, problem.must_fill);
  if (!removed.empty()) {
    const auto topology = topologies::build_topology(even.cluster.network, even.seed);
    Problem twin{even, even.jobs.front(), *topology, problem.placer, problem.model};
    twin.heeds_stack = problem.heeds_stack;
    const SearchOutcome folded = search_briefly(twin, Space{twin}, search);
    if (!folded.best.empty()) {
      const Choices& choices = folded.best.front().choices;
      WorkMeter meter;
      StepBounds bounds{problem, space, meter};
      if (bounds.suits_sites(choices) &&
          std::max({bounds.placed_pipeline(choices), bounds.replica(choices),
                    bounds.estimate(choices)}) <=
              kClearlySlower * to_seconds(outcome.best.front().time)) {
        return {space.plan(choices),
                fmt::format("without {}, {}", removed, reason_for(folded, problem.machine.npu))};
      }
    }
    confirm_leaders(problem, space, outcome, search.progress);
  }
  return {space.plan(outcome.best.front().choices), reason_for(outcome, problem.machine.npu)};
}

PlanChoice choice_of(const Problem& problem, const Space& space, const SearchOutcome& outcome,
                     const ShortSearch& search) {
  if (outcome.best.empty()) {
    return {space.plan(*outcome.smallest), "no plan fits, and it needs least memory"};
  }
  if (outcome.best.front().estimated) return settle_estimate(problem, space, outcome, search);
  return {space.plan(outcome.best.front().choices), reason_for(outcome, problem.machine.npu)};
}

}  // namespace

PlanChoice choose_plan(const Settings& settings, const Job& job,
                       const topologies::Topology& topology, const Placer& placer,
                       const workloads::Model& model, Warnings& warnings,
                       const ShortSearch& search) {
  Job modelled = job;
  modelled.timing = Timing::automatic;
  Settings steady = at_default_fidelity(settings);
  // A fault that starts at some time meets a job that is already running.
  steady.npu_faults.clear();
  steady.cluster.network.timed_faults.clear();
  Problem problem{steady, modelled, topology, placer, model};

  // If the stack can run nothing that has the given values, a warning will say why.
  for (const bool heeds_stack : {true, false}) {
    problem.heeds_stack = heeds_stack;
    const Space space{problem};
    const SearchOutcome outcome = search_briefly(problem, space, search);
    if (outcome.best.empty() && !outcome.smallest) continue;
    warnings.add(outcome.warnings);
    return choice_of(problem, space, outcome, search);
  }
  throw InputError{{}, "no plan has all the values that are given", "leave some of them out"};
}

}  // namespace astra::simulation::parallelism
