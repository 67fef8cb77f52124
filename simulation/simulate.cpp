#include "simulation/simulate.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "simulation/analysis/stall.hpp"
#include "simulation/analysis/what_if.hpp"
#include "simulation/co_run.hpp"
#include "simulation/load_job.hpp"
#include "simulation/lowering/placement.hpp"

namespace astra::simulation {

using topologies::Topology;

namespace {

struct WorkloadToRun {
  const workloads::Workload& workload;
  const PlannedModel* model = nullptr;
  const OuterExchange* outer = nullptr;
};

[[noreturn]] void refuse_unfilled_cluster(const PlacedJob& job, std::uint32_t npus) {
  const std::size_t ranks = job.npus.size();
  throw InputError{{job.workload->source},
                   fmt::format("the workload has {} rank{}, and the network has {} NPUs", ranks,
                               ranks == 1 ? "" : "s", npus),
                   ranks == 1 ? fmt::format("run it on each with --replicate {}", npus)
                              : fmt::format("check that no rank's file is missing, or pass --npus "
                                            "{} to leave the other NPUs out",
                                            ranks)};
}

ModelStep model_step(const PlannedModel& planned, const PlacedJob& placed, const JobResult& result,
                     const workloads::Npu& npu, const Topology& topology) {
  if (result.time() == Time{}) {
    throw InputError{{placed.workload->source},
                     "the step takes no time, so it has no throughput",
                     "raise --compute-scale"};
  }
  const workloads::Plan& plan = planned.resolved.plan;
  return {.planned = planned,
          .throughput = workloads::throughput(planned.model, plan, npu, result.time()),
          .run = workloads::estimate_run(placed.job->training.value_or(Training{}).run, plan,
                                         result.time()),
          .spans = axis_spans(*placed.workload, plan, result.busiest_rank, placed.npus,
                              topology.axes())};
}

bool has_given_compute(const PlacedJob& placed) {
  const bool by_roofline = placed.job->timing == Timing::roofline;
  const auto is_given = [&](const workloads::Operation& op) {
    return op.kind == workloads::OpKind::compute && op.duration > Time{} &&
           !(by_roofline && (op.flops > 0 || op.size > Bytes{}));
  };
  return std::ranges::any_of(placed.workload->programs, [&](const auto& program) {
    return std::ranges::any_of(program->ops, is_given);
  });
}

/// `workload_for(index, topology, placer, warnings)` gives each job's workload, once the jobs
/// before it are placed.
Result place_and_run(const Settings& settings, const Details& details, const OnProgress& progress,
                     const auto& workload_for) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  Warnings warnings = settings.warnings;
  Placer placer{*topology, settings.seed, settings.npus};
  std::vector<PlacedJob> jobs;
  std::vector<const PlannedModel*> models;
  std::vector<const OuterExchange*> exchanges;
  for (const Job& job : settings.jobs) {
    const WorkloadToRun next = workload_for(jobs.size(), *topology, placer, warnings);
    jobs.push_back(
        {&job, &next.workload, place_job(placer, job, next.workload, next.model, warnings)});
    models.push_back(next.model);
    if (next.outer != nullptr) exchanges.push_back(next.outer);
  }
  // A plan says for itself how many NPUs it leaves idle.
  if (settings.fill_cluster && jobs.size() == 1 && models[0] == nullptr && placer.free_npus() > 0) {
    refuse_unfilled_cluster(jobs[0], topology->npu_count());
  }

  CoRun together{settings, *topology, jobs};
  Result result = together.run(details, progress);
  for (const OuterExchange* exchange : exchanges) exchange->add_traffic_to(result);
  std::set<NpuId> slowed;
  for (const SlowNpu& slow : settings.slow_npus) slowed.insert(slow.npu);
  for (const NpuFault& fault : settings.npu_faults) slowed.insert(fault.npu);
  for (const NpuId npu : slowed) {
    if (!placer.is_free(npu)) continue;
    warnings.add(WarningCode::ignored, fmt::format("NPU {} has no rank, so its speed changes "
                                                   "nothing; --rank-table says where the ranks lie",
                                                   index_of(npu)));
  }
  result.network_in_use = placer.network_in_use(settings.cluster.network);
  if (details.what_ifs) {
    result.explanation.what_ifs =
        what_ifs(settings, together.jobs(), models[0], result, progress, result.warnings);
  }
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    JobResult& job = result.jobs[index];
    const std::vector<std::uint32_t> held = placer.ranks_by_domain(jobs[index].npus);
    job.domains = size32(held);
    job.most_in_a_domain = std::ranges::max(held);
    if (models[index] != nullptr) {
      job.model = model_step(*models[index], jobs[index], job, settings.cluster.npu, *topology);
    } else {
      job.has_given_compute = has_given_compute(jobs[index]);
    }
  }
  warnings.add(result.warnings);
  result.warnings = std::move(warnings);
  return result;
}

Result load_and_run(const Settings& settings, const Details& details, const OnProgress& progress) {
  std::deque<LoadedJob> loaded;
  return place_and_run(
      settings, details, progress,
      [&](std::size_t index, const Topology& topology, const Placer& placer, Warnings& warnings) {
        const LoadedJob& job = loaded.emplace_back(
            load_job(settings, settings.jobs[index], topology, placer, warnings, progress));
        return WorkloadToRun{job.workload, job.planned(), job.outer ? &*job.outer : nullptr};
      });
}

}  // namespace

Result simulate(const Settings& settings, const Details& details, const OnProgress& progress) {
  try {
    return load_and_run(settings, details, progress);
  } catch (const OrderError&) {
    const auto is_ordered = [](const Job& job) { return job.workload.in_program_order; };
    if (std::ranges::all_of(settings.jobs, is_ordered)) throw;
  }
  // Only a text workload's order can be changed; a trace fails again in the same way.
  Settings ordered = settings;
  for (Job& job : ordered.jobs) job.workload.in_program_order = true;
  ordered.warnings.add(WarningCode::assumed, std::string{kProgramOrderWarning});
  return load_and_run(ordered, details, progress);
}

Result simulate(const Settings& settings, std::span<const workloads::Workload> workloads,
                const Details& details) {
  return place_and_run(settings, details, no_progress,
                       [&](std::size_t index, const Topology&, const Placer&, Warnings&) {
                         return WorkloadToRun{workloads[index]};
                       });
}

}  // namespace astra::simulation
