#include "simulation/analysis/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "workloads/census.hpp"

namespace astra::simulation {

using workloads::OpKind;

namespace {

constexpr std::size_t kLoadSlices = 200;

/// The ranks to show: the last to finish, then one of each program, then the other classes, while
/// there is room.
std::vector<Rank> ranks_to_show(const Playback& playback, const JobResult& job,
                                const Details& details) {
  std::set<Rank> shown{details.ranks.begin(), details.ranks.end()};
  if (!shown.empty() && *shown.rbegin() >= job.ranks.size()) {
    throw InputError{{},
                     fmt::format("there is no rank {} to show", *shown.rbegin()),
                     fmt::format("the ranks are numbered from 0 to {}", job.ranks.size() - 1)};
  }
  if (shown.empty()) {
    std::size_t spans = 0;
    std::set<std::uint32_t> programs;
    const auto show = [&](std::uint32_t rank) {
      const std::size_t more =
          static_cast<std::size_t>(playback.tasks(rank).dependencies->total_runs());
      if (!shown.empty() && spans + more > details.most_spans) return;
      if (shown.insert(playback.real_rank(rank)).second) spans += more;
      programs.insert(playback.played().ranks[rank].program);
    };
    show(playback.played_rank(job.last_rank));
    for (std::uint32_t rank = 0; playback.in_first_job(rank); ++rank) {
      if (!programs.contains(playback.played().ranks[rank].program)) show(rank);
    }
    for (std::uint32_t rank = 0; playback.in_first_job(rank); ++rank) show(rank);
  }
  return {shown.begin(), shown.end()};
}

/// Puts each span on the first track of its sort that is free, and orders the tracks by sort.
void lay_out_tracks(RankTimeline& rank) {
  for (const OpKind sort :
       {OpKind::compute, OpKind::host, OpKind::collective, OpKind::receive, OpKind::wait}) {
    std::vector<Time> free_from;
    for (Span& span : rank.spans) {
      const bool streams = span.kind == OpKind::send || span.kind == OpKind::load ||
                           span.kind == OpKind::store || span.kind == OpKind::transfer ||
                           span.kind == OpKind::copy;
      if ((streams ? OpKind::collective : span.kind) != sort) continue;
      auto track = std::ranges::find_if(free_from, [&](Time from) { return from <= span.start; });
      if (track == free_from.end()) track = free_from.insert(track, Time{});
      *track = span.end;
      span.track = size32(rank.tracks) + static_cast<std::uint32_t>(track - free_from.begin());
    }
    const std::string_view name =
        sort == OpKind::collective ? "stream" : name_of(sort, workloads::kOpKinds);
    for (std::size_t track = 1; track <= free_from.size(); ++track) {
      const bool single = track == 1 && (sort == OpKind::compute || sort == OpKind::host);
      rank.tracks.push_back(single ? std::string{name} : fmt::format("{} {}", name, track));
    }
  }
}

/// Spreads the bytes of each collective and message evenly over its time.
class AxisLoad final : public Observer {
 public:
  AxisLoad(const Playback& playback, Traffic& traffic, Time step)
      : traffic_{traffic},
        slice_{to_seconds(step) / kLoadSlices},
        load_(playback.topology.axes().size(), std::vector<double>(kLoadSlices)),
        room_(load_.size()) {
    for (const LinkUse& link : playback.links) {
      if (link.bytes == 0) continue;
      room_[link.axis] += static_cast<double>(link.bandwidth.bytes_per_second) * slice_;
    }
  }

  void comm_ops_ended(const CommOpRuns& runs) override {
    if (slice_ == 0) return;
    const double from = to_seconds(runs.from) / slice_;
    const double to = to_seconds(runs.to) / slice_;
    const Traffic::Profile& profile = traffic_.of(runs.id);
    const auto copies = static_cast<double>(runs.count * profile.copies);
    for (double at = std::floor(from); from < to && at < std::min<double>(to, kLoadSlices); ++at) {
      const double share = (std::min(to, at + 1) - std::max(from, at)) / (to - from);
      for (std::size_t axis = 0; axis < load_.size(); ++axis) {
        if (room_[axis] == 0) continue;
        load_[axis][static_cast<std::size_t>(at)] +=
            share * copies * profile.axes[axis].bytes / room_[axis];
      }
    }
  }

  [[nodiscard]] std::vector<std::vector<double>> finish() { return std::move(load_); }

 private:
  Traffic& traffic_;
  double slice_;  ///< In seconds.
  std::vector<std::vector<double>> load_;
  std::vector<double> room_;  ///< By axis: the bytes that fit in a slice.
};

Timeline record_timeline(const Playback& playback, const JobResult& job, const Details& details,
                         const OnProgress& progress) {
  Traffic traffic{playback};
  const std::vector<Rank> real_ranks = ranks_to_show(playback, job, details);
  std::vector<std::uint32_t> played_ranks;
  Regions regions = playback.run.regions();
  for (const Rank real : real_ranks) {
    played_ranks.push_back(playback.played_rank(real));
    regions.exclude(played_ranks.back());
  }
  TaskLog log{size32(playback.played().ranks), played_ranks};
  AxisLoad load{playback, traffic, job.time()};
  const Outcome outcome =
      playback.run
          .play({.regions = &regions, .observers = {&log, &load}, .keeps_paths = true}, progress)
          .outcome;
  std::set<std::tuple<std::uint32_t, std::uint32_t, Time>> critical;
  for (const auto& [id, start, lateness] :
       outcome.paths.steps(outcome.path_to_finish[playback.played_rank(job.last_rank)])) {
    critical.emplace(id.rank, id.task, start);
  }

  Timeline timeline{.load = load.finish()};
  std::map<std::string_view, std::uint32_t> names;
  std::map<std::int64_t, Arrow> arrows;  // By message.
  std::size_t covered = 0;
  for (const Rank real : real_ranks) {
    const std::uint32_t rank = playback.played_rank(real);
    const std::uint32_t alike =
        playback.ranks_like(rank) / std::max(playback.played().gangs.members, 1U);
    RankTimeline shown{.rank = real, .stands_for = details.ranks.empty() ? alike : 1};
    covered += shown.stands_for;
    std::vector<TaskRun> runs{log.of(rank).begin(), log.of(rank).end()};
    std::ranges::stable_sort(
        runs, {}, [](const TaskRun& run) { return std::tuple{run.start, run.end, run.id.task}; });
    for (const TaskRun& run : runs) {
      const TaskId id = run.id;
      const workloads::Operation& op = playback.op(id);
      if (op.kind == OpKind::wait && op.duration == Time{}) continue;
      if (run.message >= 0) {
        Arrow& arrow = arrows.try_emplace(run.message, Arrow{.from_rank = kNone, .to_rank = kNone})
                           .first->second;
        const bool sends = op.kind == OpKind::send;
        (sends ? arrow.from_rank : arrow.to_rank) = size32(timeline.ranks);
        (sends ? arrow.from_span : arrow.to_span) = size32(shown.spans);
      }
      const auto [name, is_new] = names.try_emplace(playback.name(id), size32(names));
      if (is_new) timeline.names.emplace_back(name->first);
      shown.spans.push_back({.name = name->second,
                             .kind = op.kind,
                             .critical = critical.contains({rank, id.task, run.start}),
                             .start = run.start,
                             .end = run.end,
                             .size = op.size});
    }
    lay_out_tracks(shown);
    timeline.ranks.push_back(std::move(shown));
  }
  for (const auto& [message, arrow] : arrows) {
    if (arrow.from_rank != kNone && arrow.to_rank != kNone) timeline.arrows.push_back(arrow);
  }
  timeline.complete = covered == job.ranks.size();
  return timeline;
}

}  // namespace

Timeline make_timeline(const Settings& settings, const Playback& playback, const JobResult& job,
                       const Details& details, const OnProgress& progress) {
  // A gang's spans end with its slowest member's, so it shows that one. Any other needs its own.
  if (playback.played().gangs.members == 0 || details.ranks.empty()) {
    return record_timeline(playback, job, details, progress);
  }
  const ReducedRun apart{settings, playback.lowered.graph, Reduction::exact};
  return record_timeline({playback.topology, playback.jobs, playback.lowered, playback.links,
                          playback.carried, apart, playback.outcome},
                         job, details, progress);
}

}  // namespace astra::simulation
