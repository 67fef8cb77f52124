#include "simulation/collective_timing.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "simulation/analysis/message_timeline.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/run.hpp"
#include "workloads/program_builder.hpp"

namespace astra::simulation {

using workloads::Workload;

namespace {

Workload one_collective(CollectiveKind kind, Bytes size, std::uint32_t ranks) {
  Workload workload{std::string{name_of(kind, kCollectiveKinds)}};
  workloads::ProgramBuilder builder;
  builder.collective(workload.source, kind, size, workloads::add_group_of_all(workload, ranks));
  builder.add_rank_to(workload);
  workload.ranks.resize(ranks, workloads::RankBinding{workload.ranks[0]});
  return workload;
}

void check_members(std::vector<NpuId> npus, std::uint32_t npu_count) {
  if (npus.size() < 2) {
    throw InputError{
        {}, "a collective needs at least two NPUs", "give more with --npus or --ranks"};
  }
  std::ranges::sort(npus);
  if (index_of(npus.back()) >= npu_count) {
    throw InputError{{"--ranks"},
                     fmt::format("there is no NPU {}", index_of(npus.back())),
                     fmt::format("the NPUs are numbered from 0 to {}", npu_count - 1)};
  }
  if (const auto twice = std::ranges::adjacent_find(npus); twice != npus.end()) {
    throw InputError{
        {"--ranks"}, fmt::format("NPU {} is there twice", index_of(*twice)), "name each NPU once"};
  }
}

}  // namespace

std::vector<NpuId> collective_members(const Settings& settings,
                                      const topologies::Topology& topology,
                                      std::span<const NpuId> npus) {
  std::vector<NpuId> members{npus.begin(), npus.end()};
  if (members.empty()) {
    const Job job = settings.jobs.empty() ? Job{} : settings.jobs[0];
    Placer placer{topology, settings.seed, settings.npus};
    members = placer.place(job, placer.npus_for(job));
  }
  check_members(members, topology.npu_count());
  return members;
}

// Where a switch reduces, each member of an all-reduce need only send its buffer once.
Time injection_bound(const topologies::Topology& topology, CollectiveKind kind, Bytes size,
                     std::span<const NpuId> npus) {
  std::vector<double> injection;
  injection.reserve(npus.size());
  for (const NpuId npu : npus) {
    injection.push_back(static_cast<double>(topology.injection(npu).bytes_per_second));
  }
  const bool switch_reduces = std::ranges::any_of(
      topology.axes(), [](const topologies::Axis& axis) { return axis.reduces || axis.tiered; });
  const auto bytes = static_cast<double>(size.count);
  const auto members = static_cast<double>(injection.size());
  const double all = std::accumulate(injection.begin(), injection.end(), 0.0);
  const double weakest = std::ranges::min(injection);
  const double weakest_leaf = *std::min_element(injection.begin() + 1, injection.end());
  switch (kind) {
    case CollectiveKind::all_reduce:
      return from_seconds((switch_reduces ? members : 2 * (members - 1)) * bytes / all);
    case CollectiveKind::all_gather:
      return from_seconds((members - 1) * bytes / all);
    case CollectiveKind::reduce_scatter:
    case CollectiveKind::all_to_all:
      return from_seconds((members - 1) / members * bytes / weakest);
    case CollectiveKind::broadcast:
      return from_seconds(bytes / injection[0]);
    case CollectiveKind::scatter:
      return from_seconds((members - 1) / members * bytes / injection[0]);
    case CollectiveKind::reduce:
      return from_seconds(bytes / weakest_leaf);
    case CollectiveKind::gather:
      return from_seconds(bytes / members / weakest_leaf);
    case CollectiveKind::barrier:
      break;
  }
  return {};
}

CollectiveTimings time_collective(const Settings& settings, CollectiveKind kind,
                                  std::span<const Bytes> sizes, std::span<const NpuId> npus,
                                  const collectives::synthesis::ChunkSchedule* chunk_schedule,
                                  const OnProgress& progress) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  const Job job;  // A workload's timing and scales have no say in a collective of a given size.
  PlacedJob placed{&job, nullptr, collective_members(settings, *topology, npus), chunk_schedule};
  CollectiveTimings timings{.members = size32(placed.npus),
                            .grain = played_grain(settings),
                            .warnings = settings.warnings};
  for (const Bytes asked : sizes) {
    const OnProgress by_size = [&](auto...) {
      progress("sizes", timings.rows.size(), sizes.size());
    };
    progress("sizes", timings.rows.size(), sizes.size());
    const Bytes size = kind == CollectiveKind::barrier ? Bytes{} : asked;
    const Workload workload = one_collective(kind, size, timings.members);
    placed.workload = &workload;
    Result result = run_jobs(settings, *topology, {&placed, 1}, nullptr,
                             sizes.size() == 1 ? progress : by_size);
    const Time time = result.jobs[0].time();
    const double rate = time == Time{} ? 0 : static_cast<double>(size.count) / to_seconds(time);
    timings.rows.push_back({.size = size,
                            .time = time,
                            .sent_bytes = result.sent_bytes,
                            .algorithm_bandwidth = rate,
                            .bus_bandwidth = rate * bus_factor(kind, timings.members),
                            .bound = injection_bound(*topology, kind, size, placed.npus),
                            .use = result.collectives[0],
                            .axes = std::move(result.axes),
                            .counters = result.counters});
    timings.warnings.add(result.warnings);
  }
  return timings;
}

Result explain_collective(const Settings& settings, CollectiveKind kind, Bytes size,
                          std::span<const NpuId> npus, Details details) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  const Job job;
  PlacedJob placed{&job, nullptr, collective_members(settings, *topology, npus)};
  const Workload workload = one_collective(kind, size, size32(placed.npus));
  placed.workload = &workload;
  const bool has_timeline = std::exchange(details.timeline, false);
  Result result = run_jobs(settings, *topology, {&placed, 1}, &details);
  if (has_timeline)
    result.explanation.timeline = message_timeline(settings, *topology, placed, details.ranks);
  return result;
}

}  // namespace astra::simulation
