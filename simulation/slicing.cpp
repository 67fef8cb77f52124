#include "simulation/slicing.hpp"

#include <algorithm>
#include <functional>

#include "collectives/schedule_builder.hpp"
#include "simulation/lowering/gangs.hpp"

namespace astra::simulation {
namespace {

/// Whether a group's collectives run as those of any shifted group do. Saved and synthesised
/// schedules are for particular NPUs, and the rest warn once for each group that they meet.
bool treats_groups_alike(const collectives::CollectivePolicy& policy) {
  return policy.schedule_files.empty() && !policy.flat_subgroups &&
         std::ranges::none_of(kCollectiveKinds, [&](const auto& kind) {
           return collectives::synthesizes(policy, kind.value) ||
                  !policy.kinds[index_of(kind.value)].custom.empty();
         });
}

bool allows_slices(const Settings& settings, std::span<const PlacedJob> jobs) {
  return settings.shortcuts && jobs.size() == 1 && jobs[0].chunk_schedule == nullptr &&
         played_grain(settings) == Grain::phases && backends::traits_of(settings.backend).folds &&
         settings.npu_faults.empty() && treats_groups_alike(settings.cluster.collectives);
}

double task_count(const workloads::Workload& workload) {
  double tasks = 0;
  for (const workloads::RankBinding& rank : workload.ranks) {
    tasks += static_cast<double>(workload.programs[rank.program]->dependencies.total_runs());
  }
  return tasks;
}

/// The group whose collectives rank 0 calls most often, such as its tensor group. It has some
/// group.
const workloads::Group& busiest_group(const workloads::Workload& workload) {
  const workloads::RankBinding& rank = workload.ranks.front();
  const workloads::Program& program = *workload.programs[rank.program];
  std::vector<std::int64_t> calls(rank.groups.size());
  for (std::uint32_t op = 0; op < program.ops.size(); ++op) {
    if (program.ops[op].kind != workloads::OpKind::collective) continue;
    calls[program.ops[op].partner] += program.dependencies.runs(op);
  }
  const auto busiest = static_cast<std::size_t>(std::ranges::max_element(calls) - calls.begin());
  return workload.groups[rank.groups[busiest]];
}

}  // namespace

Slicing slicing_for(const Settings& settings, std::span<const PlacedJob> jobs,
                    std::span<const double> speeds, const Details* details) {
  if (!allows_slices(settings, jobs) ||
      (details != nullptr && (details->links || details->collectives || details->timeline))) {
    return Slicing::whole;
  }
  const std::vector<NpuId>& npus = jobs[0].npus;
  const auto some_neighbours = [&](const auto& compare) {
    const auto speed = [&](NpuId npu) { return speeds[index_of(npu)]; };
    return std::ranges::adjacent_find(npus, compare, speed) != npus.end();
  };
  if (!some_neighbours(std::not_equal_to{})) return Slicing::alike;
  // A few stragglers leave most ranks alike, and folding them exactly needs the whole.
  return some_neighbours(std::equal_to{}) || task_count(*jobs[0].workload) < kFewestTasksForGangs
             ? Slicing::whole
             : Slicing::gangs;
}

std::vector<Shift> shifts_for(Slicing slicing, const Settings& settings,
                              const topologies::Topology& topology,
                              std::span<const PlacedJob> jobs) {
  if (slicing == Slicing::whole || !allows_slices(settings, jobs)) return {};
  const workloads::Workload& workload = *jobs[0].workload;
  std::vector<Shift> shifts = find_shifts(topology, workload, jobs[0].npus);
  if (slicing == Slicing::alike || shifts.empty()) return shifts;
  if (workload.ranks.front().groups.empty()) return {};
  const workloads::Group& gang = busiest_group(workload);
  shifts = shifts_within(shifts, gang, jobs[0].npus);
  if (orbit_size(shifts) != gang.ranks.size()) shifts.clear();
  return shifts;
}

bool can_play(Slicing slicing, const Lowered& lowered) {
  return !lowered.slice ||
         (obstacle_to_folding(lowered.graph).empty() &&
          (slicing == Slicing::alike || stands_for_gangs(lowered.graph, *lowered.slice)));
}

}  // namespace astra::simulation
