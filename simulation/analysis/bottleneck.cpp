#include "simulation/analysis/bottleneck.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "simulation/cost/link_load.hpp"

namespace astra::simulation {
namespace {

using Cause = Bottleneck::Cause;

std::string percent_of(Time part, Time step) {
  return fmt::format("{:.0f}%", step == Time{} ? 0 : 100 * to_seconds(part) / to_seconds(step));
}

std::string blame_straggler(const Playback& playback, std::span<const Segment> path,
                            const std::string& share) {
  std::map<std::uint32_t, Time> late;
  Time all{};
  for (const Segment& segment : path) {
    late[segment.id.rank] += segment.late;
    all += segment.late;
  }
  const auto [played, time] =
      *std::ranges::max_element(late, {}, [](const auto& entry) { return entry.second; });
  const Rank rank = playback.real_rank(played);
  const double speed = 1 / playback.played().ranks[played].slowness;
  const std::uint32_t npu = index_of(playback.jobs[0].npus[rank]);
  std::string cause = "which has more to do than its group; even out the work.";
  if (playback.played().speed_profile_of(played) != nullptr) {
    cause = fmt::format("whose NPU {} slows down or stops during the step.", npu);
  } else if (speed < 1) {
    cause = fmt::format("whose NPU {} runs at {:.0f}% of nominal speed.", npu, 100 * speed);
  }
  return fmt::format(
      "Waiting for stragglers is {} of the critical path, {} of that for rank {}, {}", share,
      percent_of(time, all), rank, cause);
}

/// The busiest link of an axis, if hardly any other comes near it.
const LinkUse* lone_hot_link(std::span<const LinkUse> links, std::uint32_t axis) {
  const LinkUse* busiest = nullptr;
  for (const LinkUse& link : links) {
    if (link.axis == axis && (busiest == nullptr || link.is_busier_than(*busiest))) busiest = &link;
  }
  std::size_t used = 0;
  std::size_t near = 0;
  for (const LinkUse& link : links) {
    if (link.axis != axis || link.bytes == 0) continue;
    used += link.count;
    if (link.seconds() > 0.75 * busiest->seconds()) near += link.count;
  }
  // Two, since a cable is a link each way.
  return near <= std::max<std::size_t>(2, used / 50) && 2 * near <= used ? busiest : nullptr;
}

/// Whether a collective's messages spend longer in latencies and delays than they would alone on
/// their links. One that takes its links in turn keeps none of them busy, and may yet need
/// bandwidth.
bool waits_more_than_it_sends(const Playback& playback, TaskId id) {
  if (playback.task(id).kind != Task::Kind::collective) return true;
  const ExecutionGraph& graph = playback.played();
  const std::uint32_t collective = graph.calls_of(id.rank)[playback.task(id).binding].collective;
  LinkLoad load{graph.fabric};
  double balance = 0;
  for (const LoweredSchedule::Phase& phase : graph.schedule_of(collective).phases) {
    for (const LoweredSchedule::Send& send : phase.sends) {
      const FootprintId route = graph.routes_of(collective)[send.route];
      load.add(route, static_cast<double>(send.size.count));
      const LoweredSchedule::Step& step = phase.steps[send.step];
      const double waiting = (send.rounds * to_seconds(graph.fabric.latency(route))) +
                             to_seconds(step.delay + send.delay);
      balance += step.repeat * (waiting - load.take_busiest());
    }
  }
  return balance > 0;
}

/// A link that changes, if the transfers that cross it take most of the path's communication.
std::optional<topologies::LinkId> changed_link_on_path(const Playback& playback,
                                                       std::span<const Segment> path) {
  const ExecutionGraph& graph = playback.lowered.graph;
  if (graph.changes.capacities.empty()) return std::nullopt;
  std::map<ResourceId, Time> crossing;
  Time all{};
  for (const Segment& segment : path) {
    if (!workloads::has_partner(playback.op(segment.id))) continue;
    all += segment.length;
    std::set<ResourceId> crossed;
    for (const FootprintId route : playback.real_routes(segment.id)) {
      for_each_load(graph.fabric, route, [&](ResourceId resource, double) {
        if (graph.changes.capacities.contains(resource)) crossed.insert(resource);
      });
    }
    for (const ResourceId resource : crossed) crossing[resource] += segment.length;
  }
  for (const auto& [resource, time] : crossing) {
    const Time first_change = graph.changes.capacities.at(resource).front().time;
    if (2 * time > all && first_change < playback.outcome.ranks[path.front().id.rank].finish) {
      return playback.lowered.links[index_of(resource)];
    }
  }
  return std::nullopt;
}

Bottleneck blame_network(const Playback& playback, Traffic& traffic, std::span<const Segment> path,
                         const CriticalPath& sums, Time step) {
  const std::string lead = fmt::format("Communication is {} of the critical path, led by {}",
                                       percent_of(sums.communication, step), sums.by_kind[0].name);
  const NamedTime& dimension = sums.by_dimension[0];
  const auto axes = playback.topology.axes();
  const auto axis = static_cast<std::uint32_t>(
      std::ranges::find(axes, dimension.name, &topologies::Axis::name) - axes.begin());
  if (playback.jobs[0].job->timing == Timing::replay) {
    return {Cause::dimension, lead + ", at its recorded times."};
  }

  if (dimension.name == "replayed" &&
      playback.jobs[0].workload->format == workloads::WorkloadFormat::generated &&
      playback.jobs[0].job->training) {
    return {Cause::dimension,
            fmt::format("Communication is {} of the critical path, most of it the wait for other "
                        "sites. More local steps, an outer_overlap, a lower outer_precision or "
                        "more bandwidth between them would help.",
                        percent_of(sums.communication, step))};
  }
  if (dimension.name == "replayed") {
    return {Cause::dimension,
            fmt::format("Communication is {} of the critical path, and most of it keeps its "
                        "recorded time.",
                        percent_of(sums.communication, step))};
  }

  // How long bytes keep the axis busy: those of the path alone, or all that contend with them.
  double busy = 0;
  Segment longest;
  for (const Segment& segment : path) {
    if (!workloads::has_partner(playback.op(segment.id))) continue;
    if (segment.length / segment.runs > longest.length / longest.runs) longest = segment;
    if (axis == axes.size()) continue;
    busy += std::min(static_cast<double>(segment.runs) * traffic.of(segment.id).axes[axis].seconds,
                     to_seconds(segment.length));
  }
  for (const LinkUse& link : playback.carried) {
    if (link.axis == axis) busy = std::max(busy, link.seconds());
  }
  if (const auto changed = changed_link_on_path(playback, path)) {
    const auto [src, dst] = playback.topology.link_ends(*changed);
    return {Cause::link, fmt::format("{}. It crosses the link {} -> {}, which slows down or fails "
                                     "during the step; --what-if says what that costs.",
                                     lead, src, dst)};
  }
  if (axis == axes.size() ||
      (2 * busy < to_seconds(dimension.time) && waits_more_than_it_sends(playback, longest.id))) {
    return {Cause::latency,
            lead + ". Latency and reductions outweigh its bytes, so bandwidth would help little."};
  }
  if (const LinkUse* link = lone_hot_link(playback.carried, axis)) {
    const auto [src, dst] = playback.topology.link_ends(link->link);
    return {Cause::link,
            fmt::format("{}. The link {} -> {} ({}) holds it up: it is far busier than "
                        "the rest of {}.",
                        lead, src, dst, format_bandwidth(link->bandwidth), dimension.name)};
  }
  return {Cause::dimension,
          fmt::format("{}. The bandwidth of {} limits it; add some, or send less across it.", lead,
                      dimension.name)};
}

/// The most that a faster network could save. Communication that runs beside compute of nearly the
/// same length is on the path in full, but no rank ends before it has done its compute.
Time avoidable_communication(const Playback& playback, std::span<const Segment> path,
                             const CriticalPath& sums, Time step) {
  Time avoidable = sums.communication;
  for (const Segment& segment : path) {
    avoidable = std::min(avoidable, step - playback.outcome.ranks[segment.id.rank].compute);
  }
  return avoidable;
}

/// The rest of a sentence that has blamed compute.
std::string compute_remedy(const Playback& playback) {
  constexpr double kUneven = 1.15;
  const auto seconds = [&](std::uint32_t rank) {
    return to_seconds(playback.outcome.ranks[rank].compute);
  };
  std::uint32_t busiest = 0;
  double mean = 0;
  for (std::uint32_t rank = 0; playback.in_first_job(rank); ++rank) {
    if (seconds(rank) > seconds(busiest)) busiest = rank;
    mean += seconds(rank) * playback.ranks_like(rank) / size32(playback.jobs[0].npus);
  }
  if (seconds(busiest) <= kUneven * mean) return ", so a faster network would help little.";
  return fmt::format(
      ". Rank {} has {:.1f} times the mean rank's; even out the work or the stages' layers.",
      playback.real_rank(busiest), seconds(busiest) / mean);
}

/// A sentence that names the slowest NPU on the path, if it is much slower than the job's fastest.
std::string mention_slow_npu(const Playback& playback, std::span<const Segment> path) {
  constexpr double kMuchSlower = 1.15;
  if (path.empty()) return {};
  const auto slowness = [&](std::uint32_t rank) { return playback.played().ranks[rank].slowness; };
  const std::uint32_t slowest = std::ranges::max(path, {}, [&](const Segment& segment) {
                                  return slowness(segment.id.rank);
                                }).id.rank;
  double least = slowness(slowest);
  for (std::uint32_t rank = 0; playback.in_first_job(rank); ++rank)
    least = std::min(least, slowness(rank));
  if (!playback.in_first_job(slowest) || slowness(slowest) < kMuchSlower * least) return {};
  return fmt::format(" The path also runs through NPU {}, at {:.0f}% of nominal speed.",
                     index_of(playback.jobs[0].npus[playback.real_rank(slowest)]),
                     100 / slowness(slowest));
}

Bottleneck blame_largest_part(const Playback& playback, Traffic& traffic,
                              std::span<const Segment> path, const CriticalPath& sums, Time step) {
  const Time communication = avoidable_communication(playback, path, sums, step);
  const Time largest =
      std::max({communication, sums.pipeline_bubble, sums.straggler, sums.host, sums.other});
  const std::string share = percent_of(largest, step);
  if (largest == Time{} || largest < step / 10) {
    // The path's share of compute would then be at odds with the breakdown by rank.
    const bool is_overlapped = sums.communication - communication > step / 50;
    return {Cause::compute,
            (is_overlapped ? fmt::format("Compute fills {} of the step, and overlaps the "
                                         "communication on the critical path",
                                         percent_of(step - communication - sums.host, step))
                           : fmt::format("Compute is {} of the critical path",
                                         percent_of(sums.compute, step))) +
                compute_remedy(playback)};
  }
  if (largest == sums.straggler) return {Cause::straggler, blame_straggler(playback, path, share)};
  if (largest == communication) return blame_network(playback, traffic, path, sums, step);
  if (largest == sums.pipeline_bubble) {
    return {Cause::bubble,
            fmt::format("The pipeline bubble is {} of the critical path; more micro-batches, "
                        "interleaving or fewer stages would shrink it.",
                        share)};
  }
  if (largest == sums.host) {
    return {Cause::host,
            fmt::format("Work on the host is {} of the critical path. The device waits for its "
                        "CPU; larger kernels or less overhead a step would help, as from a larger "
                        "micro-batch or batch.",
                        share)};
  }
  return {Cause::memory,
          fmt::format("{} are {} of the critical path.",
                      playback.workload().recording
                          ? "Copies to and from the host, late starts and gaps on the device"
                          : "Copies to the host or to storage, remote memory and stated delays",
                      share)};
}

}  // namespace

Bottleneck find_bottleneck(const Playback& playback, Traffic& traffic,
                           std::span<const Segment> path, const CriticalPath& sums, Time step) {
  Bottleneck found = blame_largest_part(playback, traffic, path, sums, step);
  if (found.cause != Cause::straggler) found.sentence += mention_slow_npu(playback, path);
  return found;
}

}  // namespace astra::simulation
