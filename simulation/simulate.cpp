#include "simulation/simulate.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "simulation/analysis/stall.hpp"
#include "simulation/analysis/what_if.hpp"
#include "simulation/co_run.hpp"
#include "simulation/later_steps.hpp"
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
                     Time later_step, const workloads::Npu& npu, const Topology& topology) {
  if (result.time() == Time{}) {
    throw InputError{{placed.workload->source},
                     "the step takes no time, so it has no throughput",
                     "raise --compute-scale"};
  }
  const workloads::Plan& plan = planned.resolved.plan;
  return {.planned = planned,
          .throughput = workloads::throughput(planned.model, plan, npu, result.time()),
          .run = workloads::estimate_run(placed.job->training.value_or(Training{}).run, plan,
                                         later_step),
          .later_step = later_step,
          .spans = axis_spans(*placed.workload, plan, result.busiest_rank, placed.npus,
                              topology.axes())};
}

/// The jobs' result in the steps after the one that meets the timed faults.
Result run_later_step(const Settings& settings, const std::vector<PlacedJob>& jobs) {
  const Settings later = for_later_steps(settings);
  const auto topology = topologies::build_topology(later.cluster.network, later.seed);
  return CoRun{later, *topology, jobs}.run({}, no_progress);
}

void warn_of_idle_changes(const Settings& settings, const Placer& placer, const Result& result,
                          Warnings& warnings) {
  const auto warn = [&](std::string text) { warnings.add(WarningCode::ignored, std::move(text)); };
  const topologies::NetworkSpec& network = settings.cluster.network;
  std::set<NpuId> slowed;
  for (const SlowNpu& slow : settings.slow_npus) slowed.insert(slow.npu);
  for (const NpuFault& fault : settings.npu_faults) slowed.insert(fault.npu);
  for (const NpuId npu : slowed) {
    if (!placer.is_free(npu)) continue;
    warn(fmt::format(
        "NPU {} has no rank, so its speed changes nothing; --rank-table says where the ranks lie",
        index_of(npu)));
  }
  const Time end = result.jobs.front().time();
  const auto is_late = [&](const auto& fault) { return fault.start >= end; };
  if (settings.jobs.size() == 1 && (std::ranges::any_of(settings.npu_faults, is_late) ||
                                    std::ranges::any_of(network.timed_faults, is_late))) {
    warn(fmt::format("a fault starts after the step has ended, at {}, so it does not slow the step",
                     format_time(end)));
  }
  const Job& job = settings.jobs.front();
  if (job.timing == Timing::replay &&
      (job.workload.replicate != 0 || !network.faults.empty() || !network.timed_faults.empty())) {
    warn(
        "a replay keeps the recorded times of communication, whatever the links and the number of "
        "ranks; omit --timing replay to simulate the network");
  }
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
  warn_of_idle_changes(settings, placer, result, warnings);
  result.network_in_use = placer.network_in_use(settings.cluster.network);
  if (details.what_ifs) {
    result.explanation.what_ifs =
        what_ifs(settings, together.jobs(), models[0], result, progress, result.warnings);
  }
  std::optional<Result> later;
  if (has_timed_faults(settings) && std::ranges::count(models, nullptr) < std::ssize(models)) {
    later = run_later_step(settings, jobs);
  }
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    JobResult& job = result.jobs[index];
    const std::vector<std::uint32_t> held = placer.ranks_by_domain(jobs[index].npus);
    job.domains = size32(held);
    job.most_in_a_domain = std::ranges::max(held);
    if (models[index] != nullptr) {
      const Time later_step = later ? later->jobs[index].time() : job.time();
      job.model =
          model_step(*models[index], jobs[index], job, later_step, settings.cluster.npu, *topology);
      if (later) {
        job.model->planned.resolved.assumptions.push_back(
            fmt::format("The step is the one that meets the timed faults. The whole run counts {} "
                        "for each later step.",
                        format_time(later_step)));
      }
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
