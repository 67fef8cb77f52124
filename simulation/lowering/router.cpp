#include "simulation/lowering/router.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/error.hpp"

namespace astra {
namespace {

/// Its flows are all open at once, and take about 4 GB.
constexpr std::size_t kMostInPacketAllToAll = 2048;
/// A pair takes turns on at most this many paths. Other pairs start elsewhere and cover the rest.
constexpr std::uint32_t kMostTurns = 16;

}  // namespace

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
    topology_.path(src, dst, turn, route_);
    add_route(1);
    static_cast<void>(finish());
  }
  fabric_.set_equal_paths(entry->second, turns);
  return entry->second;
}

void Router::add_stream(NpuId src, NpuId dst, double weight) {
  topology_.route(src, dst, route_);
  add_route(weight);
  note_stream({src, dst, weight});
}

FootprintId Router::along(const Route& route, const StreamEnds& ends) {
  route_ = route;
  add_route(ends.weight);
  fabric_.add_stream(ends);
  return finish();
}

void Router::add_all_pairs(std::span<const NpuId> npus, double weight) {
  if (fabric_.ports() == nullptr) {
    topology_.route_all_pairs(npus, route_);
    add_route(weight);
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

void Router::add_route(double weight) {
  latency_ = std::max(latency_, route_.latency);
  for (const Hop& hop : route_.hops) {
    const std::uint32_t resource = numbers_.number(hop.link);
    if (resource == place_in_loads_.size()) {
      const Link link = topology_.link(hop.link);
      fabric_.add_resource({link.bandwidth, link.latency});
      place_in_loads_.push_back(kNone);
      is_within_node_.push_back(topology_.axes()[link.axis].within_node);
    }
    std::uint32_t& place = place_in_loads_[resource];
    if (place == kNone) {
      place = size32(loads_);
      loads_.push_back({ResourceId{resource}, 0});
    }
    loads_[place].weight += weight * hop.share;
  }
}

FootprintId Router::finish(double within_node, double between_nodes) {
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
  loads_.clear();
  latency_ = {};
  return footprint;
}

}  // namespace astra
