#include "simulation/analysis/playback.hpp"

#include <algorithm>
#include <utility>

namespace astra::simulation {

RankTimes Playback::times_of(Rank rank) const {
  const std::uint32_t gang = played_rank(rank);
  RankTimes times = outcome.ranks[gang];
  if (outcome.members.empty()) return times;
  const MemberTimes& own =
      outcome.members[(std::size_t{gang} * played().gangs.members) + folded->place_in_gang[rank]];
  times.finish = own.finish;
  times.compute = own.compute;
  // The gang's own collectives have the lowest account that is in use. What does not fit beside the
  // member's compute was waited for by others.
  Time more = own.more_exposed;
  Time room = own.finish - own.compute;
  for (Time& exposed : times.exposed) {
    if (exposed > Time{}) exposed = std::clamp(exposed + std::exchange(more, {}), Time{}, room);
    room -= exposed;
  }
  times.host = std::min(times.host, room);
  return times;
}

std::span<const FootprintId> Playback::real_routes(TaskId id) const {
  const Task& what = task(id);
  const ExecutionGraph& graph = lowered.graph;
  if (what.kind == Task::Kind::collective) {
    return graph.routes_of(graph.calls_of(real_rank(id.rank))[what.binding].collective);
  }
  if (what.kind != Task::Kind::send && what.kind != Task::Kind::receive) return {};
  return {&graph.connections[graph.endpoints_of(real_rank(id.rank))[what.binding]].footprint, 1};
}

const Traffic::Profile& Traffic::of(TaskId id) {
  const ExecutionGraph& graph = playback_.lowered.graph;
  const Task& task = playback_.task(id);
  const bool collective = task.kind == Task::Kind::collective;
  const std::uint32_t played = collective
                                   ? playback_.played().calls_of(id.rank)[task.binding].collective
                                   : playback_.played().endpoints_of(id.rank)[task.binding];
  const auto [entry, is_new] = (collective ? collectives_ : connections_).try_emplace(played);
  if (!is_new) return entry->second;

  const Classes* classes = nullptr;
  if (const Folded* folded = playback_.folded) {
    classes = collective ? &folded->symmetry.collectives : &folded->symmetry.connections;
  }
  const std::uint32_t real = classes == nullptr ? played : classes->first[played];
  if (collective) {
    entry->second = measure(graph.routes_of(real),
                            playback_.lowered.route_bytes[graph.collectives[real].schedule]);
  } else {
    const auto size = static_cast<double>(graph.connections[real].size.count);
    entry->second = measure({&graph.connections[real].footprint, 1}, {&size, 1});
  }
  if (classes != nullptr) entry->second.copies = classes->sizes[played];
  return entry->second;
}

Traffic::Profile Traffic::measure(std::span<const FootprintId> routes,
                                  std::span<const double> bytes) {
  Profile profile{std::vector<OnAxis>(playback_.topology.axes().size())};
  load_.add(routes, bytes);
  load_.take([&](ResourceId resource, double carried, double seconds) {
    profile.seconds = std::max(profile.seconds, seconds);
    if (index_of(resource) >= playback_.links.size()) return;
    const LinkUse& link = playback_.links[index_of(resource)];
    OnAxis& axis = profile.axes[link.axis];
    if (!playback_.topology.is_limit(link.link)) axis.bytes += carried;
    axis.seconds = std::max(axis.seconds, seconds);
  });
  return profile;
}

}  // namespace astra::simulation
