#include "simulation/simulate.hpp"

#include <deque>

#include <fmt/core.h>

#include "simulation/lowering/placement.hpp"
#include "simulation/run.hpp"

namespace astra {
namespace {

/// `workload_for(index, grid, warnings)` gives each job's workload, once the free NPUs are known.
Result place_and_run(const Settings& settings, const Details& details, const auto& workload_for) {
  const auto topology = build_topology(settings.cluster.network, settings.seed);
  RankGrid grid;
  for (const Axis& axis : topology->axes()) grid.sides.push_back(axis.size);

  Warnings warnings = settings.warnings;
  Placer placer{*topology, settings.seed};
  std::vector<PlacedJob> jobs;
  for (const Job& job : settings.jobs) {
    grid.ranks = job.npus == 0 ? placer.free_npus() : job.npus;
    if (grid.ranks == 0) {
      throw InputError{{job.workload.path},
                       "the jobs before this one leave no NPU free",
                       "give each job its number of NPUs, or use a larger cluster"};
    }
    const Workload& workload = workload_for(jobs.size(), grid, warnings);
    jobs.push_back({&job, &workload, placer.place(job, size32(workload.ranks))});
  }
  if (settings.fill_cluster && jobs.size() == 1 && placer.free_npus() > 0) {
    const std::size_t ranks = jobs[0].npus.size();
    throw InputError{{jobs[0].workload->source},
                     fmt::format("the workload has {} rank{}, and the network has {} NPUs", ranks,
                                 ranks == 1 ? "" : "s", topology->npu_count()),
                     ranks == 1
                         ? fmt::format("run it on each with --replicate {}", topology->npu_count())
                         : fmt::format("check that no rank's file is missing, or pass --npus "
                                       "{} to leave the other NPUs out",
                                       ranks)};
  }

  Result result = run_jobs(settings, *topology, jobs, details);
  for (std::size_t index = 0; jobs.size() > 1 && index < jobs.size(); ++index) {
    result.jobs[index].time_alone = run_jobs(settings, *topology, {&jobs[index], 1}).jobs[0].time();
  }
  warnings.add(result.warnings);
  result.warnings = std::move(warnings);
  return result;
}

}  // namespace

Result simulate(const Settings& settings, const Details& details) {
  std::deque<Workload> workloads;
  return place_and_run(
      settings, details,
      [&](std::size_t job, const RankGrid& grid, Warnings& warnings) -> const Workload& {
        return workloads.emplace_back(
            read_workload(settings.jobs[job].workload, grid, settings.threads, warnings));
      });
}

Result simulate(const Settings& settings, std::span<const Workload> workloads,
                const Details& details) {
  return place_and_run(settings, details,
                       [&](std::size_t job, const RankGrid&, Warnings&) -> const Workload& {
                         return workloads[job];
                       });
}

}  // namespace astra
