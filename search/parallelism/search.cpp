#include "search/parallelism/search.hpp"

#include <stdexcept>

#include <fmt/core.h>

#include "simulation/load_job.hpp"
#include "simulation/simulate.hpp"
#include "workloads/transformer/model_file.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"

namespace astra::search::parallelism {

using simulation::Settings;
using simulation::parallelism::Problem;
using workloads::Plan;

namespace {

/// The least optimality gap that gets a warning. A smaller one is within the model's own error.
constexpr double kNotableGap = 0.03;

workloads::Model model_to_plan(const Settings& settings, const topologies::Topology& topology,
                               const simulation::Placer& placer) {
  const simulation::Job& job = settings.jobs.front();
  Warnings repeated;  // Each simulation gives these warnings again.
  if (!workloads::is_model(job.workload.path)) {
    // If the workload is missing or misspelt, loading it throws the better error.
    static_cast<void>(simulation::load_job(settings, job, topology, placer, repeated));
    throw InputError{{job.workload.path},
                     "a trace or a text workload has its parallelism built in",
                     "give --workload a model such as llama3-70b, or a model file"};
  }
  if (job.timing == simulation::Timing::roofline || job.timing == simulation::Timing::replay) {
    throw InputError{{"--timing"},
                     fmt::format("{} sets aside the times by which plans are compared",
                                 name_of(job.timing, simulation::kTimings)),
                     "leave it out"};
  }
  return simulation::load_model(job, settings.shared, repeated);
}

simulation::parallelism::TriedPlan simulate_plan(Settings settings, const Plan& plan,
                                                 const OnProgress& progress) {
  settings.warnings = {};
  std::optional<simulation::Training>& training = settings.jobs.front().training;
  (training ? *training : training.emplace()).plan = plan;
  simulation::Result result = simulation::simulate(settings, {}, progress);
  const simulation::JobResult& job = result.jobs.front();
  if (!job.model) throw std::logic_error{"a model's step has no figures"};
  const workloads::MemoryUse& memory = job.model->planned.resolved.memory;
  return {.time = job.time(),
          .peak_memory = memory.peak(),
          .required_memory = memory.required,
          .layers = memory.layers,
          .breakdown = job.breakdown(),
          .throughput = job.model->throughput,
          .run = job.model->run,
          .network_in_use = std::move(result.network_in_use),
          .bottleneck = std::move(result.explanation.bottleneck.sentence),
          .warnings = std::move(result.warnings)};
}

[[noreturn]] void refuse_for_stack(const Problem& problem,
                                   const simulation::parallelism::Space& space) {
  simulation::parallelism::Choices any = space.shapes().front();
  any.split.dp = space.next_dp(any);
  const Plan plan = space.plan(space.plainest(any));
  const std::vector<std::string> reasons = workloads::stack_objections(problem.model, plan);
  throw InputError{{},
                   fmt::format("{} would start no plan that has the values that are given{}",
                               plan.stack.name, reasons.empty() ? "" : ": " + reasons.front()),
                   "leave some of them out, or lift its rules with --set stack.framework=any"};
}

[[noreturn]] void refuse_for_memory(const Problem& problem, Plan smallest) {
  simulation::locate_plan(problem.topology, problem.placer, problem.job(), smallest);
  const workloads::Npu& npu = problem.machine.npu;
  const workloads::MemoryUse use = workloads::memory_use(problem.model, smallest, npu);
  throw InputError{
      {},
      fmt::format("no plan fits in an NPU's {}; the smallest needs {}, or {} with the runtime: {}",
                  format_size(npu.memory), format_size(use.peak()), format_size(use.required),
                  workloads::describe_plan(smallest)),
      use.fits(npu)
          ? "lower --memory-reserve, or use more NPUs"
          : "use more NPUs or a shorter --seq-len, or leave out the degrees that are given"};
}

}  // namespace

Found find_plans(const Settings& settings, const simulation::parallelism::SearchOptions& options,
                 const OnProgress& progress) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  const simulation::Placer placer{*topology, settings.seed, settings.npus};
  const Problem problem{settings, settings.jobs.front(), *topology, placer,
                        model_to_plan(settings, *topology, placer)};
  const simulation::parallelism::Space space{problem};
  Found found{.model = problem.model,
              .machine = problem.machine,
              .search = simulation::parallelism::search_plans(
                  problem, space, options,
                  [&](const Plan& plan, const OnProgress& engine_progress) {
                    return simulate_plan(settings, plan, engine_progress);
                  },
                  progress),
              .plans = space.plan_count(),
              .request = problem.request,
              .warnings = settings.warnings};
  if (found.search.is_cut_off) return found;
  if (found.search.best.empty()) {
    if (!found.search.smallest) refuse_for_stack(problem, space);
    refuse_for_memory(problem, space.plan(*found.search.smallest));
  }
  for (const simulation::parallelism::TriedPlan& trial : found.search.best) {
    found.best.emplace_back(space.plan(trial.choices), trial);
  }
  found.accuracy = simulation::accuracy_of(settings, settings.jobs.front(), found.model,
                                           found.best.front().first);
  if (problem.machine.npu.memory == Bytes{}) {
    found.warnings.add(WarningCode::assumed,
                       "the NPU's memory is not given, so every plan is taken to fit");
  }
  if (found.search.gap() > kNotableGap) {
    found.warnings.add(
        WarningCode::incomplete,
        fmt::format("the search stopped at its limit on work, and a plan that it has not ruled out "
                    "may take as little as {}; raise --work-limit from {}",
                    format_time(found.search.lower_bound), options.work_limit));
  }
  found.warnings.add(found.search.warnings);
  found.warnings.add(found.best.front().second.warnings);
  return found;
}

}  // namespace astra::search::parallelism
