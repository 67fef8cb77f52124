#include "simulation/analysis/critical_path.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>

#include "simulation/lowering/tasks.hpp"

namespace astra::simulation {

using workloads::Fusion;
using workloads::OpKind;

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
void add_by_dimension(const topologies::Topology& topology, const Traffic::Profile& profile,
                      Time length, Totals& totals) {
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

/// The time that the path spends in the operations of one fusion.
struct FusedTime {
  Time device{};
  Time host{};
};

/// Shares the device's time among the fusion's kernels, and the host's among its waits.
void add_by_operation(const workloads::Program& program, const Fusion& fusion, FusedTime spent,
                      Totals& totals) {
  FusedTime modelled{.host = fusion.host_wait};
  for (const Fusion::Part& part : fusion.parts)
    modelled.device += part.on_host ? Time{} : part.time;
  if (modelled.device == Time{}) spent.host += std::exchange(spent.device, {});
  for (const Fusion::Part& part : fusion.parts) {
    const Time time = part.time;
    const auto side = part.on_host ? &FusedTime::host : &FusedTime::device;
    const Time share = time == modelled.*side
                           ? spent.*side
                           : scaled(spent.*side, to_seconds(time) / to_seconds(modelled.*side));
    totals[program.names[part.name]] += share;
    spent.*side -= share;
    modelled.*side -= time;
  }
}

/// Lists a path's segments from its end back, and lays each collective's lateness on the work that
/// led up to it, back to the transfer before.
class PathWalk {
 public:
  explicit PathWalk(const Playback& playback) : playback_{playback} {}

  /// `lateness` is that of one run. The `start` matters only to a rank whose speed changes.
  void add(TaskId id, Time length, Time lateness, std::int64_t runs, Time start = {}) {
    Segment& segment = path_.emplace_back(Segment{id, length, {}, runs});
    if (workloads::has_partner(playback_.op(id))) {
      late_ = length > Time{} ? lateness : std::max(late_, lateness);
      return;
    }
    const Time each = std::min(late_, length / runs);
    late_ -= each;
    segment.late = each * runs;
    if (playback_.task(id).kind != Task::Kind::compute) return;
    const SpeedProfile* profile = playback_.played().speed_profile_of(id.rank);
    const Time work = profile == nullptr ? length : profile->work_between(start, start + length);
    // A gang's fastest member waits for its slowest, whose speed the gang has.
    const ExecutionGraph& graph = playback_.played();
    double least = 1;
    for (std::size_t member = 0; member < graph.gangs.members; ++member) {
      least = std::min(least,
                       graph.gangs.slowness[(id.rank * std::size_t{graph.gangs.members}) + member]);
    }
    segment.late =
        std::max(segment.late, length - scaled(work, least / graph.ranks[id.rank].slowness));
  }

  /// The engine knows where a path enters and leaves a region. Its way through is worked out again,
  /// with the other members starting as early as the first of them did.
  void add_region(const PathStep& step, const Region& region, std::uint32_t leaving, Time length) {
    const Regions& regions = playback_.run.regions();
    const Regions::Group& group = regions.groups()[regions.group_of(leaving)];
    std::vector<RegionPlayer::Entry> entries;
    entries.reserve(group.ranks.size());
    for (const std::uint32_t rank : group.ranks) {
      entries.push_back(
          {rank == step.id.rank ? step.lateness : Time{}, playback_.played().ranks[rank].slowness});
    }
    const auto member = std::ranges::find(group.ranks, leaving) - group.ranks.begin();
    const auto pieces =
        player_.trace(region, entries, group.durations, static_cast<std::uint32_t>(member));
    double left = 0;
    for (const auto& piece : pieces) left += static_cast<double>(piece.runs) * piece.length;
    // Each takes its share of what is left, so that rounding never changes the sum.
    for (const auto& piece : pieces) {
      const double own = static_cast<double>(piece.runs) * piece.length;
      const Time part = &piece == &pieces.back() || own >= left
                            ? length
                            : std::min(length, scaled(length, own / left));
      add({group.ranks[piece.member], piece.task}, part, from_picoseconds(piece.lateness),
          piece.runs);
      length -= part;
      left -= own;
    }
  }

  [[nodiscard]] std::vector<Segment> finish() { return std::move(path_); }

 private:
  const Playback& playback_;
  RegionPlayer player_;
  std::vector<Segment> path_;
  Time late_{};
};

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

std::vector<Segment> walk_critical_path(const Playback& playback, std::uint32_t rank) {
  const Outcome& outcome = playback.outcome;
  PathWalk walk{playback};
  Time end = outcome.ranks[rank].finish;
  for (const PathStep& step : outcome.paths.steps(outcome.path_to_finish[rank])) {
    if (const Region* region = playback.run.regions().at(step.id);
        region != nullptr && !region->is_stepped) {
      walk.add_region(step, *region, rank, end - step.start);
    } else {
      walk.add(step.id, end - step.start, step.lateness, 1, step.start);
    }
    end = step.start;
    rank = step.id.rank;
  }
  return walk.finish();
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
  for (const auto& [id, length, late, runs] : path) {
    const workloads::Operation& op = playback.op(id);
    if (op.fusion == kNone) {
      operations[playback.name(id)] += length;
    } else if (length > Time{}) {
      const RankSetup& rank = playback.played().ranks[id.rank];
      const Time nominal = host_wait(playback.program(id.rank), op, *playback.jobs[0].job);
      const Time host = std::min(scaled(nominal * runs, rank.slowness), length);
      FusedTime& spent = fused[{rank.program, op.fusion}];
      spent.host += host;
      spent.device += length - host;
      host_waits += scaled(host, to_seconds(length - late) / to_seconds(length));
    }
    if (op.kind == OpKind::transfer) {
      sums.communication += length;
      for (Totals* totals : {&kinds, &groups, &dimensions}) (*totals)["replayed"] += length;
      continue;
    }
    if (!workloads::has_partner(op)) {
      sums.straggler += late;
      Time& part = op.kind == OpKind::compute ? sums.compute
                   : op.kind == OpKind::host  ? sums.host
                                              : sums.other;
      part += length - late;
      if (op.kind == OpKind::compute) device += length;
      continue;
    }
    const bool collective = op.kind == OpKind::collective;
    sums.communication += length;
    kinds[collective ? name_of(op.collective, kCollectiveKinds) : "send"] += length;
    groups[collective ? std::string_view{playback.group(id).name} : "point to point"] += length;
    if (op.replay == workloads::Replay::always || playback.jobs[0].job->timing == Timing::replay) {
      dimensions["replayed"] += length;
    } else {
      add_by_dimension(playback.topology, traffic.of(id), length, dimensions);
    }
  }
  for (const auto& [key, spent] : fused) {
    const workloads::Program& program = *playback.workload().programs[key.first];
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

}  // namespace astra::simulation
