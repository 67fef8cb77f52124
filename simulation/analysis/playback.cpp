#include "simulation/analysis/playback.hpp"

#include <algorithm>
#include <utility>

namespace astra {

const Traffic::Profile& Traffic::of(TaskId id) {
  const ExecutionGraph& graph = playback_.lowered.graph;
  const Task& task = playback_.task(id);
  const bool collective = task.kind == Task::Kind::collective;
  const std::uint32_t played = collective
                                   ? playback_.played().calls_of(id.rank)[task.binding].collective
                                   : playback_.played().ports_of(id.rank)[task.binding];
  const auto [entry, is_new] = (collective ? collectives_ : mailboxes_).try_emplace(played);
  if (!is_new) return entry->second;

  const Classes* classes = nullptr;
  if (const Folded* folded = playback_.folded) {
    classes = collective ? &folded->symmetry.collectives : &folded->symmetry.mailboxes;
  }
  const std::uint32_t real = classes == nullptr ? played : classes->first[played];
  if (collective) {
    entry->second =
        measure(graph.routes_of(real), playback_.lowered.route_bytes[graph.collectives[real].plan]);
  } else {
    const auto size = static_cast<double>(graph.mailboxes[real].size.count);
    entry->second = measure({&graph.mailboxes[real].footprint, 1}, {&size, 1});
  }
  if (classes != nullptr) entry->second.copies = classes->sizes[played];
  return entry->second;
}

Traffic::Profile Traffic::measure(std::span<const FootprintId> routes,
                                  std::span<const double> bytes) {
  const Fabric& fabric = playback_.lowered.graph.fabric;
  bytes_.resize(fabric.resources().size());
  std::vector<ResourceId> used;
  for (std::size_t route = 0; route < routes.size(); ++route) {
    for_each_load(fabric, routes[route], [&](ResourceId resource, double weight) {
      if (bytes_[index_of(resource)] == 0) used.push_back(resource);
      bytes_[index_of(resource)] += bytes[route] * weight;
    });
  }
  Profile profile{std::vector<OnAxis>(playback_.topology.axes().size())};
  for (const ResourceId resource : used) {
    const double carried = std::exchange(bytes_[index_of(resource)], 0);
    OnAxis& axis = profile.axes[playback_.links[index_of(resource)].axis];
    axis.bytes += carried;
    axis.seconds = std::max(
        axis.seconds,
        carried / static_cast<double>(fabric.resource(resource).capacity.bytes_per_second));
    profile.seconds = std::max(profile.seconds, axis.seconds);
  }
  return profile;
}

}  // namespace astra
