#include "search/parallelism/problem.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "simulation/load_job.hpp"
#include "simulation/lowering/placement.hpp"
#include "workloads/transformer/model_file.hpp"
#include "workloads/transformer/planning/rules.hpp"

namespace astra::parallelism {

Problem pose_problem(const Settings& settings) {
  const Job& job = settings.jobs.front();
  Problem problem{.settings = settings,
                  .topology = build_topology(settings.cluster.network, settings.seed)};
  Placer placer{*problem.topology, settings.seed, settings.npus};
  const std::uint32_t npus = placer.npus_for(job);
  Warnings repeated;  // By each simulation.
  if (!is_model(job.workload.path)) {
    // If it is missing or misspelt, that is the fault to name.
    static_cast<void>(load_job(settings, job, *problem.topology, placer, repeated));
    throw InputError{{job.workload.path},
                     "a trace or a text workload has its parallelism built in",
                     "give --workload a model such as llama3-70b, or a model file"};
  }
  if (job.timing == Timing::roofline || job.timing == Timing::replay) {
    throw InputError{{"--timing"},
                     fmt::format("{} sets aside the times by which plans are compared",
                                 name_of(job.timing, kTimings)),
                     "leave it out"};
  }
  const Training training = job.training.value_or(Training{});
  // Loading a step of one sequence on one NPU reads and checks all that does not depend on a plan.
  Job smallest = job;
  Plan& one = smallest.training.emplace(training).plan;
  one.tp = one.cp = one.pp = one.dp = one.ep = one.etp = one.vpp = 1;
  one.global_batch = one.micro_batch = 1;
  const PlannedModel loaded = load_job(settings, smallest, *problem.topology, placer, repeated)
                                  .model.value_or(PlannedModel{});
  problem.model = loaded.model;
  problem.machine = {settings.cluster.npu, npus, loaded.resolved.plan.fast_domain};

  Plan& request = problem.request = training.plan;
  request.fast_domain = problem.machine.fast_domain;
  if (request.seq_len == 0) request.seq_len = problem.model.seq_len;
  if (request.global_batch == 0) {
    // As a simulation would have it: a multiple of what the given values need.
    Plan narrowest = request;
    narrowest.dp = std::max(request.dp, 1U);
    request.global_batch = complete_plan(problem.model, narrowest, npus).global_batch;
  }

  problem.npus = placer.place(job, npus);
  const std::vector<double> speeds = npu_speeds(settings, problem.topology->npu_count());
  problem.slowness.reserve(npus);
  problem.slowest.reserve(npus);
  for (const NpuId npu : problem.npus) {
    const Rank rank = size32(problem.slowness);
    problem.slowness.push_back(job.compute_scale / speeds[index_of(npu)]);
    const Rank before = rank == 0 ? 0 : problem.slowest.back();
    problem.slowest.push_back(problem.slowness[rank] > problem.slowness[before] ? rank : before);
  }
  problem.least_slowness = std::ranges::min(problem.slowness);
  return problem;
}

}  // namespace astra::parallelism
