#include "simulation/lowering/router.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra_core/error.hpp"

namespace astra::simulation {

using topologies::Hop;
using topologies::LinkId;
using topologies::Route;
using topologies::Topology;

namespace {

/// Its flows are all open at once, and take about 4 GB.
constexpr std::size_t kMostInPacketAllToAll = 2048;
/// A pair takes turns on at most this many paths. Other pairs start elsewhere and cover the rest.
constexpr std::uint32_t kMostTurns = 16;

}  // namespace

void Router::add_routed(double weight, const auto& route) {
  route(topology_, route_);
  add_route(weight);
  const auto may_move = [&](const Hop& hop) { return moves_routes_[numbers_.number(hop.link)]; };
  if (timeline_ != nullptr && std::ranges::any_of(route_.hops, may_move)) {
    movable_streams_.push_back({route, weight});
  }
}

FootprintId Router::between(NpuId src, NpuId dst) {
  const auto [entry, is_new] =
      messages_.try_emplace((std::uint64_t{index_of(src)} << 32U) | index_of(dst));
  if (!is_new) return entry->second;
  if (!whole_messages_) {
    add_stream(src, dst, 1);
    return entry->second = finish();
  }
  const std::uint32_t turns = std::clamp(topology_.path_count(src, dst), 1U, kMostTurns);
  entry->second = FootprintId{fabric_.footprint_count()};
  for (std::uint32_t turn = 0; turn < turns; ++turn) {
    add_routed(1, [=](const Topology& network, Route& way) { network.path(src, dst, turn, way); });
    static_cast<void>(finish());
  }
  fabric_.set_equal_paths(entry->second, turns);
  return entry->second;
}

void Router::add_stream(NpuId src, NpuId dst, double weight) {
  add_routed(weight, [=](const Topology& network, Route& way) { network.route(src, dst, way); });
  note_stream({src, dst, weight});
}

void Router::add_pinned(const Route& path, double weight) {
  route_ = path;
  add_route(weight);
}

FootprintId Router::along(const Route& route, const StreamEnds& ends) {
  route_ = route;
  add_route(ends.weight);
  fabric_.add_stream(ends);
  return finish();
}

void Router::add_all_pairs(std::span<const NpuId> npus, double weight) {
  if (fabric_.ports() == nullptr) {
    add_routed(weight,
               [members = std::vector(npus.begin(), npus.end())](
                   const Topology& network, Route& way) { network.route_all_pairs(members, way); });
    return;
  }
  if (npus.size() > kMostInPacketAllToAll) {
    throw InputError{{},
                     fmt::format("an all-to-all of {} ranks has too many flows for the packet "
                                 "backend, whose limit is {} ranks",
                                 npus.size(), kMostInPacketAllToAll),
                     "use fewer NPUs, or --backend flow"};
  }
  for (const NpuId src : npus) {
    for (const NpuId dst : npus) {
      if (src != dst) add_stream(src, dst, weight);
    }
  }
}

void Router::note_stream(const StreamEnds& ends) {
  if (fabric_.ports() == nullptr) return;
  streams_.push_back({ends, std::ranges::all_of(route_.hops, [&](const Hop& hop) {
                        return is_within_node_[numbers_.number(hop.link)];
                      })});
}

void Router::add_resource(LinkId id) {
  const topologies::Link link = topology_.link(id);
  const ResourceId resource = fabric_.add_resource({link.bandwidth, link.latency});
  place_in_loads_.push_back(kNone);
  is_within_node_.push_back(topology_.axes()[link.axis].within_node);
  if (timeline_ == nullptr) return;
  const auto speeds = timeline_->speeds(topology_, id);
  moves_routes_.push_back(timeline_->moves_routes(speeds));
  for (const auto& [time, speed] : speeds) {
    changes_.capacities[resource].push_back({time, at_speed(link.bandwidth, speed)});
  }
}

ResourceId Router::resource_of(LinkId id) {
  const std::uint32_t resource = numbers_.number(id);
  if (resource == place_in_loads_.size()) add_resource(id);
  return ResourceId{resource};
}

FabricChanges Router::changes() {
  if (timeline_ == nullptr) return {};
  changes_.routes = find_detours(
      topology_, *timeline_, movable_, [&](LinkId id) { return resource_of(id); }, fabric_);
  return changes_;
}

void Router::add_route(double weight) {
  latency_ = std::max(latency_, route_.latency);
  if (sum_ != nullptr) {
    sum_->add(route_.hops, weight);
    return;
  }
  for (const Hop& hop : route_.hops) {
    const std::uint32_t resource = index_of(resource_of(hop.link));
    std::uint32_t& place = place_in_loads_[resource];
    if (place == kNone) {
      place = size32(loads_);
      loads_.push_back({ResourceId{resource}, 0});
    }
    loads_[place].weight += weight * hop.share;
  }
}

FootprintId Router::finish(double within_node, double between_nodes) {
  if (sum_ != nullptr) sum_->finish(*this, loads_);
  for (Load& load : loads_) {
    place_in_loads_[index_of(load.resource)] = kNone;
    load.weight *= is_within_node_[index_of(load.resource)] ? within_node : between_nodes;
  }
  for (auto [ends, stays_in_node] : streams_) {
    ends.weight *= stays_in_node ? within_node : between_nodes;
    fabric_.add_stream(ends);
  }
  streams_.clear();
  const FootprintId footprint = fabric_.add_footprint(loads_, latency_);
  if (!movable_streams_.empty()) {
    movable_.push_back(
        {footprint, std::exchange(movable_streams_, {}), within_node, between_nodes});
  }
  loads_.clear();
  latency_ = {};
  return footprint;
}

}  // namespace astra::simulation
