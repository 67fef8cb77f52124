#include "simulation/analysis/explain.hpp"

#include <algorithm>

#include "astra_core/engine/isolated_times.hpp"
#include "simulation/analysis/bottleneck.hpp"
#include "simulation/analysis/bound.hpp"
#include "simulation/analysis/critical_path.hpp"
#include "simulation/lowering/tasks.hpp"

namespace astra::simulation {
namespace {

std::vector<LinkRow> link_rows(const Playback& playback) {
  std::vector<LinkUse> links{playback.carried.begin(), playback.carried.end()};
  std::ranges::sort(links, {}, &LinkUse::link);
  std::erase_if(links, [&](const LinkUse& use) { return playback.topology.is_limit(use.link); });
  std::vector<LinkRow> rows;
  for (const LinkUse& link : links) {
    if (link.seconds() == 0) continue;
    auto [src, dst] = playback.topology.link_ends(link.link);
    rows.push_back({.src = std::move(src),
                    .dst = std::move(dst),
                    .axis = link.axis,
                    .bandwidth = link.bandwidth,
                    .bytes = link.bytes,
                    .busy = from_seconds(link.seconds())});
  }
  return rows;
}

/// For each of a program's calls, its first task.
std::vector<std::uint32_t> first_callers(const TaskGraph& program) {
  std::vector<std::uint32_t> tasks;
  for (std::uint32_t index = 0; index < program.tasks.size(); ++index) {
    const Task& task = program.tasks[index];
    if (task.kind == Task::Kind::collective && task.binding == tasks.size()) tasks.push_back(index);
  }
  return tasks;
}

std::vector<CollectiveRow> collective_rows(const Playback& playback, const CollectiveTimes& times,
                                           backends::Backend backend) {
  const ExecutionGraph& graph = playback.lowered.graph;
  const workloads::Workload& workload = playback.workload();
  std::vector<std::optional<Time>> times_alone(playback.played().collectives.size());
  const auto idle_network = backends::make_network(backend, graph.fabric);
  IsolatedTimes isolated{graph, *idle_network};
  std::vector<std::vector<std::uint32_t>> callers;
  callers.reserve(graph.programs.size());
  for (const TaskGraph& program : graph.programs) callers.push_back(first_callers(program));

  std::vector<CollectiveRow> rows;
  for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
    const std::uint32_t played = playback.played_rank(rank);
    for (std::uint32_t index = 0; index < graph.calls_of(rank).size(); ++index) {
      const Call& call = graph.calls_of(rank)[index];
      const std::uint32_t use = playback.lowered.use_of[call.collective];
      if (call.group_rank != 0 || use == kNone) continue;
      const std::uint32_t collective = playback.played().calls_of(played)[index].collective;
      const CollectiveTimes::Runs& those = times.of(collective);
      std::optional<Time>& alone = times_alone[collective];
      if (!alone) {
        alone = Time{};
        for (std::uint32_t member = 0; member < graph.schedule_of(call.collective).members;
             ++member) {
          alone = std::max(*alone, isolated.duration(call.collective, member));
        }
      }
      const TaskId id{played, callers[graph.ranks[rank].program][index]};
      const workloads::Operation& op = playback.op(id);
      const workloads::Group& group = workload.groups[workload.ranks[rank].groups[op.partner]];
      const Bytes size = communicated_size(op, *playback.jobs[0].job);
      const Time mean = those.total / those.count;
      const double bus_bytes =
          static_cast<double>(size.count) * bus_factor(op.collective, size32(group.ranks));
      rows.push_back({.group = group.name,
                      .name = playback.name(id),
                      .kind = op.collective,
                      .members = size32(group.ranks),
                      .size = size,
                      .algorithm = playback.lowered.collectives[use].algorithm,
                      .count = those.count,
                      .mean_time = mean,
                      .time_alone = *alone,
                      .bus_bandwidth = mean == Time{} ? 0 : bus_bytes / to_seconds(mean)});
    }
  }
  std::ranges::stable_sort(rows, std::greater{},
                           [](const CollectiveRow& row) { return row.count * row.mean_time; });
  return rows;
}

}  // namespace

void CollectiveTimes::comm_ops_ended(const CommOpRuns& runs) {
  const Task& task = graph_.program_of(runs.id.rank).tasks[runs.id.task];
  if (task.kind != Task::Kind::collective) return;
  runs_.resize(graph_.collectives.size());
  Runs& those = runs_[graph_.calls_of(runs.id.rank)[task.binding].collective];
  those.count += runs.count;
  those.total = checked_sum(those.total, runs.in_flight);
}

Explanation explain(const Playback& playback, const Result& result, const CollectiveTimes& times,
                    const Details& details) {
  const JobResult& job = result.jobs[0];
  const std::uint32_t last = playback.played_rank(job.last_rank);
  Traffic traffic{playback};
  const std::vector<Segment> path = walk_critical_path(playback, last);
  Explanation explanation{
      .critical_path = sum_critical_path(playback, traffic, path),
      .lower_bound = lower_bound(playback, traffic, result.backend, last),
      .axes = {playback.topology.axes().begin(), playback.topology.axes().end()},
      .npus = playback.jobs[0].npus,
  };
  explanation.bottleneck =
      find_bottleneck(playback, traffic, path, explanation.critical_path, job.time());
  if (details.links) explanation.links = link_rows(playback);
  if (details.collectives)
    explanation.collectives = collective_rows(playback, times, result.backend);
  return explanation;
}

}  // namespace astra::simulation
