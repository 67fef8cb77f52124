#include "simulation/analysis/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "workloads/census.hpp"

namespace astra {
namespace {

constexpr std::size_t kLoadSlices = 200;

/// The last to finish, then one of each program, then the other classes, while there is room.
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
      const std::size_t more = playback.tasks(rank).tasks.size();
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
  for (const NodeKind sort : {NodeKind::compute, NodeKind::host, NodeKind::collective,
                              NodeKind::receive, NodeKind::wait}) {
    std::vector<Time> free_from;
    for (Span& span : rank.spans) {
      const bool streams = span.kind == NodeKind::send || span.kind == NodeKind::load ||
                           span.kind == NodeKind::store || span.kind == NodeKind::transfer;
      if ((streams ? NodeKind::collective : span.kind) != sort) continue;
      auto track = std::ranges::find_if(free_from, [&](Time from) { return from <= span.start; });
      if (track == free_from.end()) track = free_from.insert(track, Time{});
      *track = span.end;
      span.track = size32(rank.tracks) + static_cast<std::uint32_t>(track - free_from.begin());
    }
    const std::string_view name =
        sort == NodeKind::collective ? "stream" : name_of(sort, kNodeKinds);
    for (std::size_t track = 1; track <= free_from.size(); ++track) {
      const bool single = track == 1 && (sort == NodeKind::compute || sort == NodeKind::host);
      rank.tracks.push_back(single ? std::string{name} : fmt::format("{} {}", name, track));
    }
  }
}

std::vector<std::vector<double>> axis_load(const Playback& playback, Traffic& traffic, Time step) {
  std::vector load(playback.topology.axes().size(), std::vector<double>(kLoadSlices));
  if (step == Time{}) return load;
  const double slice = to_seconds(step) / kLoadSlices;
  std::vector<double> room(load.size());  // The bytes that fit in a slice.
  for (const LinkUse& link : playback.links) {
    if (link.bytes > 0)
      room[link.axis] += static_cast<double>(link.bandwidth.bytes_per_second) * slice;
  }
  for (const Meeting& meeting : playback.outcome.meetings) {
    const double from = to_seconds(playback.outcome.start(meeting.last)) / slice;
    const double to = to_seconds(meeting.end) / slice;
    const Traffic::Profile& profile = traffic.of(meeting.last);
    for (double at = std::floor(from); from < to && at < std::min<double>(to, kLoadSlices); ++at) {
      const double share = (std::min(to, at + 1) - std::max(from, at)) / (to - from);
      for (std::size_t axis = 0; axis < load.size(); ++axis) {
        if (room[axis] == 0) continue;
        load[axis][static_cast<std::size_t>(at)] +=
            share * profile.copies * profile.axes[axis].bytes / room[axis];
      }
    }
  }
  return load;
}

}  // namespace

Timeline make_timeline(const Playback& playback, Traffic& traffic, std::span<const Segment> path,
                       const JobResult& job, const Details& details) {
  const Outcome& outcome = playback.outcome;
  std::set<std::pair<std::uint32_t, std::uint32_t>> critical;
  for (const Segment& segment : path) critical.emplace(segment.id.rank, segment.id.task);

  Timeline timeline{.load = axis_load(playback, traffic, job.time())};
  std::map<std::string_view, std::uint32_t> names;
  std::map<std::uint32_t, Arrow> arrows;  // By meeting.
  std::size_t covered = 0;
  for (const Rank real : ranks_to_show(playback, job, details)) {
    const std::uint32_t rank = playback.played_rank(real);
    RankTimeline shown{real, details.ranks.empty() ? playback.ranks_like(rank) : 1};
    covered += shown.stands_for;
    std::vector<std::uint32_t> tasks(playback.tasks(rank).tasks.size());
    std::iota(tasks.begin(), tasks.end(), 0U);
    std::ranges::stable_sort(tasks, {}, [&](std::uint32_t task) {
      return std::pair{outcome.start({rank, task}), outcome.record({rank, task}).end};
    });
    for (const std::uint32_t task : tasks) {
      const TaskId id{rank, task};
      const Node& node = playback.node(id);
      const TaskRecord& record = outcome.record(id);
      if (node.kind == NodeKind::wait && node.duration == Time{}) continue;
      if (record.meeting != kNone && node.kind != NodeKind::collective) {
        Arrow& arrow = arrows.try_emplace(record.meeting, Arrow{kNone, 0, kNone, 0}).first->second;
        const bool sends = node.kind == NodeKind::send;
        (sends ? arrow.from_rank : arrow.to_rank) = size32(timeline.ranks);
        (sends ? arrow.from_span : arrow.to_span) = size32(shown.spans);
      }
      const auto [name, is_new] = names.try_emplace(playback.name(id), size32(names));
      if (is_new) timeline.names.emplace_back(name->first);
      shown.spans.push_back({name->second, 0, node.kind, critical.contains({rank, task}),
                             outcome.start(id), record.end, node.size});
    }
    lay_out_tracks(shown);
    timeline.ranks.push_back(std::move(shown));
  }
  for (const auto& [meeting, arrow] : arrows) {
    if (arrow.from_rank != kNone && arrow.to_rank != kNone) timeline.arrows.push_back(arrow);
  }
  timeline.complete = covered == job.ranks.size();
  return timeline;
}

}  // namespace astra
