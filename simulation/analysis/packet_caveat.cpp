#include "simulation/analysis/packet_caveat.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/packet/transport_settings.hpp"

namespace astra::simulation {
namespace {

/// With its window, RoCE marks nothing until so many flows meet.
constexpr std::uint32_t kLeastIncast = 3;

bool has_equal_paths(const topologies::DimensionSpec& dimension) {
  if (dimension.graph) return dimension.graph->switches.size() > 2;
  return topologies::has_tiers(dimension.shape) &&
         (dimension.size > dimension.radix / 2 || dimension.pod_size > 0 ||
          topologies::is_oversubscribed(dimension));
}

/// `incast` is the most flows that meet at a receiver.
std::string caveat_for(const Settings& settings, std::uint32_t incast,
                       std::span<const AxisUse> axes, Time time) {
  if (backends::traits_of(settings.backend).forwards) return {};
  const topologies::NetworkSpec& network = settings.cluster.network;
  const backends::TransportSettings* transport = settings.transport.get();
  const bool is_roce = transport != nullptr && transport->kind == backends::TransportKind::roce;
  const bool is_sprayed = network.routing == topologies::Routing::spray &&
                          std::ranges::any_of(network.dimensions, has_equal_paths);
  const auto is_slow = [](const topologies::LinkFault& fault) { return fault.speed != 0; };
  const auto has_collisions = [](const AxisUse& axis) { return axis.collisions > 0; };
  const auto is_full = [&](const AxisUse& axis) { return axis.busiest_link_time > time * 3 / 4; };

  if (is_sprayed && std::ranges::any_of(network.faults, is_slow)) {
    return "The fluid keeps an even share on a slow link, where packets find other paths and may "
           "take under half as long. Try --routing adaptive, or --backend packet.";
  }
  if ((is_roce || transport == nullptr) && incast >= kLeastIncast) {
    return fmt::format(
        "Up to {} flows meet at one receiver. On RoCE, such an incast cuts rates and pauses "
        "bystanders, and may take over twice as long. Try --backend packet --transport roce.",
        incast);
  }
  if (is_roce && std::ranges::any_of(axes, has_collisions)) {
    return "Hashed flows collide. On RoCE, those that are marked may take over twice as long. Try "
           "--backend packet.";
  }
  if (transport == nullptr) return {};
  if (is_sprayed && std::ranges::any_of(axes, is_full)) {
    return "Sprayed packets do not load full links evenly, and may take 10 to 35% longer. Try "
           "--backend packet.";
  }
  return fmt::format("The {} backend does not play the transport; --backend packet does.",
                     name_of(settings.backend, backends::kBackends));
}

}  // namespace

std::string packet_caveat(const Settings& settings, const TrafficResult& traffic) {
  return caveat_for(settings, traffic.incast, traffic.axes, std::ranges::max(traffic.finishes));
}

// Of the collectives, only a gather and an all-to-all have many senders to a receiver. Unless a
// transport is named, the network may well be of a kind that has no such trouble.
std::string packet_caveat(const Settings& settings, std::span<const CollectiveUse> collectives,
                          std::span<const AxisUse> axes, Time time) {
  const bool leaves_node =
      settings.cluster.network.dimensions.size() == 1 ||
      std::ranges::any_of(axes.subspan(1), [](const AxisUse& axis) { return axis.bytes > 0; });
  std::uint32_t incast = 0;
  for (const CollectiveUse& use : collectives) {
    if (use.kind == CollectiveKind::gather || use.kind == CollectiveKind::all_to_all) {
      incast = std::max(incast, use.members - 1);
    }
  }
  return caveat_for(settings, settings.transport && leaves_node ? incast : 0, axes, time);
}

}  // namespace astra::simulation
