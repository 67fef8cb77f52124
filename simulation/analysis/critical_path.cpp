#include "simulation/analysis/critical_path.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>

#include "simulation/lowering/tasks.hpp"

namespace astra {
namespace {

using Totals = std::map<std::string_view, Time>;

std::vector<NamedTime> longest_first(const Totals& totals) {
  std::vector<NamedTime> list;
  for (const auto& [name, time] : totals) {
    if (time > Time{}) list.push_back({std::string{name}, time});
  }
  std::ranges::stable_sort(list, std::greater{}, &NamedTime::time);
  return list;
}

/// Shares a transfer's time among the axes, by how long it keeps the busiest link of each.
void add_by_dimension(const Topology& topology, const Traffic::Profile& profile, Time length,
                      Totals& totals) {
  double seconds_left = 0;
  for (const Traffic::OnAxis& axis : profile.axes) seconds_left += axis.seconds;
  if (seconds_left == 0) {
    totals["no data"] += length;
    return;
  }
  std::string_view last;
  for (std::size_t axis = 0; axis < profile.axes.size(); ++axis) {
    const double seconds = profile.axes[axis].seconds;
    if (seconds == 0) continue;
    const Time part = std::min(length, scaled(length, seconds / std::max(seconds_left, seconds)));
    last = topology.axes()[axis].name;
    totals[last] += part;
    length -= part;
    seconds_left -= seconds;
  }
  totals[last] += length;
}

/// The time that the path spends in the nodes of one fusion.
struct FusedTime {
  Time device{};
  Time host{};
};

/// Shares the device's time among the fusion's kernels, and the host's among its waits.
void add_by_operation(const Program& program, const Fusion& fusion, FusedTime spent,
                      Totals& totals) {
  FusedTime modelled{.host = fusion.host_wait};
  for (const Fusion::Part& part : fusion.parts)
    modelled.device += part.on_host ? Time{} : part.time;
  if (modelled.device == Time{}) spent.host += std::exchange(spent.device, {});
  for (const auto& [name, on_host, time] : fusion.parts) {
    const auto side = on_host ? &FusedTime::host : &FusedTime::device;
    const Time share = time == modelled.*side
                           ? spent.*side
                           : scaled(spent.*side, to_seconds(time) / to_seconds(modelled.*side));
    totals[program.names[name]] += share;
    spent.*side -= share;
    modelled.*side -= time;
  }
}

/// Message by message, a collective need not wait for its last member: a broadcast does not for a
/// late receiver. Then it ends sooner after that member's start than its bytes would allow.
bool waited_for_last(const Playback& playback, Traffic& traffic, TaskId id,
                     const Meeting& meeting) {
  const ExecutionGraph& graph = playback.played();
  const Time since = playback.outcome.record(id).end - playback.outcome.start(meeting.last);
  return graph.plan_of(graph.calls_of(id.rank)[playback.task(id).binding].collective).joint ||
         to_seconds(since + 1ns) >= traffic.of(id).seconds;
}

/// Two lower estimates of the bubble: the compute on the path beyond all that any rank has, and the
/// idle time of the least idle rank that nothing else on the path accounts for. The first misses
/// what lies behind overlapped communication, and the second what a stage spends on its own sends.
Time bubble_of(const Playback& playback, const CriticalPath& sums, Time device, Time sends) {
  Time most_compute{};
  Time most_busy{};
  for (std::uint32_t rank = 0; playback.in_first_job(rank); ++rank) {
    const RankTimes& times = playback.outcome.ranks[rank];
    most_compute = std::max(most_compute, times.compute);
    most_busy = std::max(
        most_busy, std::accumulate(times.exposed.begin(), times.exposed.end(), times.compute));
  }
  // While a pipeline fills, the path computes and communicates in its usual proportion.
  const Time work = sums.compute + sums.communication - sends;
  const Time unexplained =
      work > most_busy ? scaled(work - most_busy, to_seconds(sums.compute) / to_seconds(work))
                       : Time{};
  return std::min(std::max(device - most_compute, unexplained), sums.compute);
}

}  // namespace

std::vector<Segment> walk_critical_path(const Playback& playback, Traffic& traffic,
                                        std::uint32_t rank) {
  const Outcome& outcome = playback.outcome;
  std::vector<Segment> path;
  Time late{};
  for (TaskId id{rank, outcome.last_task[rank]}; id.task != kNone;) {
    const TaskRecord& record = outcome.record(id);
    const Task::Kind kind = playback.task(id).kind;
    TaskId starter = id;
    Time lateness{};
    if (record.meeting != kNone) {
      const Meeting& meeting = outcome.meetings[record.meeting];
      if (kind == Task::Kind::collective) {
        if (waited_for_last(playback, traffic, id, meeting)) {
          starter = meeting.last;
          lateness = outcome.start(starter) - meeting.first_start;
        }
      } else if (meeting.end > outcome.start(id)) {
        starter = meeting.last;
      }
    }
    Segment& segment = path.emplace_back(Segment{starter, record.end - outcome.start(starter)});
    // The lateness is laid on the work that led up to the collective, back to the transfer before.
    if (has_partner(playback.node(id))) {
      late = segment.length > Time{} ? lateness : std::max(late, lateness);
    } else {
      segment.late = std::min(late, segment.length);
      late -= segment.late;
      if (const double slowness = playback.played().ranks[id.rank].slowness;
          kind == Task::Kind::compute && slowness > 1) {
        segment.late = std::max(segment.late, scaled(segment.length, 1 - (1 / slowness)));
      }
    }
    id = {starter.rank, outcome.record(starter).cause};
  }
  return path;
}

CriticalPath sum_critical_path(const Playback& playback, Traffic& traffic,
                               std::span<const Segment> path) {
  CriticalPath sums;
  Totals kinds;
  Totals groups;
  Totals dimensions;
  Totals operations;
  Time device{};
  Time host_waits{};
  std::map<std::pair<std::uint32_t, std::uint32_t>, FusedTime> fused;  // By program and fusion.
  for (const auto& [id, length, late] : path) {
    const Node& node = playback.node(id);
    if (node.fusion == kNone) {
      operations[playback.name(id)] += length;
    } else if (length > Time{}) {
      const RankSetup& rank = playback.played().ranks[id.rank];
      const Time nominal = host_wait(playback.program(id.rank), node, *playback.jobs[0].job);
      const Time host = std::min(scaled(nominal, rank.slowness), length);
      FusedTime& spent = fused[{rank.program, node.fusion}];
      spent.host += host;
      spent.device += length - host;
      host_waits += scaled(host, to_seconds(length - late) / to_seconds(length));
    }
    if (node.kind == NodeKind::transfer) {
      sums.communication += length;
      for (Totals* totals : {&kinds, &groups, &dimensions}) (*totals)["replayed"] += length;
      continue;
    }
    if (!has_partner(node)) {
      sums.straggler += late;
      Time& part = node.kind == NodeKind::compute ? sums.compute
                   : node.kind == NodeKind::host  ? sums.host
                                                  : sums.other;
      part += length - late;
      if (node.kind == NodeKind::compute) device += length;
      continue;
    }
    const bool collective = node.kind == NodeKind::collective;
    sums.communication += length;
    kinds[collective ? name_of(node.collective, kCollectiveKinds) : "send"] += length;
    groups[collective ? std::string_view{playback.group(id).name} : "point to point"] += length;
    if (node.replay == Replay::always || playback.jobs[0].job->timing == Timing::replay) {
      dimensions["replayed"] += length;
    } else {
      add_by_dimension(playback.topology, traffic.of(id), length, dimensions);
    }
  }
  for (const auto& [key, spent] : fused) {
    const Program& program = *playback.workload().programs[key.first];
    add_by_operation(program, program.fusions[key.second], spent, operations);
  }
  if (const auto sends = kinds.find("send"); sends != kinds.end()) {
    sums.pipeline_bubble = bubble_of(playback, sums, device, sends->second);
    // The bubble takes its share of the waits for the host with it.
    if (sums.pipeline_bubble > Time{}) {
      host_waits =
          scaled(host_waits, 1 - (to_seconds(sums.pipeline_bubble) / to_seconds(sums.compute)));
    }
    sums.compute -= sums.pipeline_bubble;
  }
  host_waits = std::min(host_waits, sums.compute);
  sums.host += host_waits;
  sums.compute -= host_waits;
  sums.by_kind = longest_first(kinds);
  sums.by_group = longest_first(groups);
  sums.by_dimension = longest_first(dimensions);
  sums.by_operation = longest_first(operations);
  return sums;
}

}  // namespace astra
