#include "simulation/lowering/detours.hpp"

#include <algorithm>
#include <string>
#include <tuple>
#include <unordered_map>

namespace astra::simulation {

using topologies::Hop;
using topologies::Route;
using topologies::Topology;

namespace {

/// A footprint's loads, to which routes are added and from which they are taken.
class LoadEdit {
 public:
  explicit LoadEdit(std::span<const Load> loads) {
    for (const Load& load : loads) add(load.resource, load.weight);
  }

  void add(ResourceId resource, double weight) {
    const auto [entry, is_new] = places_.try_emplace(resource, loads_.size());
    if (is_new) loads_.push_back({resource, 0});
    double& sum = loads_[entry->second].weight;
    sum += weight;
    // A link that is left, and then taken again, gets its place in the new route.
    if (std::abs(sum) < 1e-9 * std::abs(weight)) {
      sum = 0;
      places_.erase(entry);
    }
  }

  [[nodiscard]] std::vector<Load> finish() {
    std::erase_if(loads_, [](const Load& load) { return load.weight <= 0; });
    return std::move(loads_);
  }

 private:
  std::vector<Load> loads_;
  std::unordered_map<ResourceId, std::size_t> places_;
};

bool same_hops(const Route& first, const Route& second) {
  return std::ranges::equal(first.hops, second.hops, [](const Hop& one, const Hop& other) {
    return one.link == other.link && one.share == other.share;
  });
}

FootprintId reroute_footprint(const Topology& usual, const Topology& changed,
                              const MovableFootprint& movable,
                              const std::function<ResourceId(topologies::LinkId)>& resource_of,
                              Fabric& fabric) {
  LoadEdit edit{fabric.loads(movable.footprint)};
  const auto add = [&](const Route& route, double weight) {
    for (const Hop& hop : route.hops) {
      const bool within_node = usual.axes()[usual.link(hop.link).axis].within_node;
      edit.add(resource_of(hop.link),
               weight * hop.share * (within_node ? movable.within_node : movable.between_nodes));
    }
  };
  Time latency = fabric.latency(movable.footprint);
  bool has_moved = false;
  Route before;
  Route after;
  for (const MovableStream& stream : movable.streams) {
    stream.route(usual, before);
    stream.route(changed, after);
    if (same_hops(before, after)) continue;
    has_moved = true;
    add(before, -stream.weight);
    add(after, stream.weight);
    latency = std::max(latency, after.latency);
  }
  return has_moved ? fabric.add_footprint(edit.finish(), latency) : movable.footprint;
}

}  // namespace

std::map<FootprintId, std::vector<Since<FootprintId>>> find_detours(
    const Topology& topology, const LinkTimeline& timeline,
    std::span<const MovableFootprint> footprints,
    const std::function<ResourceId(topologies::LinkId)>& resource_of, Fabric& fabric) {
  std::map<FootprintId, std::vector<Since<FootprintId>>> routes;
  if (footprints.empty()) return routes;
  // A link that flaps brings the same state again and again.
  using State = std::vector<std::tuple<std::string, std::string, double>>;
  std::map<State, std::vector<FootprintId>> known;
  for (const auto& [time, faults] : timeline.known_faults()) {
    State state;
    for (const topologies::LinkFault& fault : faults)
      state.emplace_back(fault.first, fault.second, fault.speed);
    const auto [entry, is_new] = known.try_emplace(std::move(state));
    if (is_new) {
      const auto changed = faults.empty() ? nullptr : topology.with_faults(faults);
      for (const MovableFootprint& movable : footprints) {
        entry->second.push_back(
            changed ? reroute_footprint(topology, *changed, movable, resource_of, fabric)
                    : movable.footprint);
      }
    }
    for (std::size_t index = 0; index < footprints.size(); ++index) {
      const FootprintId usual = footprints[index].footprint;
      const auto listed = routes.find(usual);
      const FootprintId before = listed == routes.end() ? usual : listed->second.back().value;
      if (entry->second[index] != before) routes[usual].push_back({time, entry->second[index]});
    }
  }
  return routes;
}

}  // namespace astra::simulation
