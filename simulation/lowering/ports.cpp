#include "simulation/lowering/ports.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "backends/port_graph.hpp"
#include "simulation/lowering/port_changes.hpp"
#include "simulation/lowering/via.hpp"

namespace astra::simulation {

using backends::Forwarding;
using backends::TransportSettings;
using topologies::DimensionSpec;
using topologies::NetworkSpec;
using topologies::Topology;

namespace {

/// About a gigabyte of ports, before any packet.
constexpr std::uint64_t kMostPorts = 4'000'000;

constexpr auto kUnbuiltModes = std::to_array<Named<std::uint32_t>>(
    {{"HPCC", 3}, {"TIMELY", 7}, {"DCTCP", 8}, {"HPCC with PINT", 10}});

void refuse_unmodelled(const TransportSettings& transport) {
  if (transport.kind != backends::TransportKind::roce) return;
  const backends::RoceSettings& roce = transport.roce;
  if (const std::string_view name = name_of(roce.cc_mode, kUnbuiltModes); !name.empty()) {
    throw InputError{roce.cc_mode_where,
                     fmt::format("CC_MODE {} is {}, which is not built", roce.cc_mode, name),
                     "use 1 for DCQCN, or 12 for no congestion control; --set transport.cc_mode=1 "
                     "overrides a file"};
  }
  if (roce.unmodelled) throw InputError{*roce.unmodelled};
}

void refuse_folded_rings(const NetworkSpec& network) {
  for (const DimensionSpec& dimension : network.dimensions) {
    if (!dimension.folds_directions) continue;
    throw InputError{
        dimension.where,
        fmt::format("the two directions of the ring {} share one bandwidth, which the "
                    "packet backend does not model",
                    dimension.name),
        "describe the ring in a cluster file with its link_bandwidth, or use --backend flow"};
  }
}

/// By axis: whether its links carry a fluid, and not packets. By default, those inside a server do.
std::vector<bool> fluid_axes(const TransportSettings& transport, const NetworkSpec& network,
                             std::span<const topologies::Axis> axes) {
  std::vector<bool> is_fluid(axes.size());
  std::vector<std::string_view> names;
  names.reserve(network.dimensions.size() + axes.size());
  for (const DimensionSpec& dimension : network.dimensions) names.push_back(dimension.name);
  for (const topologies::Axis& axis : axes) names.push_back(axis.name);
  for (const std::string& given : transport.fluid.value_or(std::vector<std::string>{})) {
    const std::string_view name = names[choose_name({given, "transport.fluid"}, names)];
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].name == name || names[axes[axis].dimension] == name) is_fluid[axis] = true;
    }
  }
  if (transport.fluid) return is_fluid;
  const DimensionSpec& first = network.dimensions.front();
  const bool has_servers = network.dimensions.size() > 1 || same_name(first.name, "nvlink") ||
                           (first.graph && !first.graph->server_switches.empty());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    is_fluid[axis] = has_servers && axes[axis].within_node;
  }
  return is_fluid;
}

/// The cluster's ports. Switches do not know that a cable is slow, so routes ignore slow links.
class TopologyPorts final : public backends::PortGraph {
 public:
  explicit TopologyPorts(const Settings& settings) {
    NetworkSpec network = settings.cluster.network;
    if (settings.transport) transport = *settings.transport;
    refuse_unmodelled(transport);
    refuse_folded_rings(network);
    forwarding = network.routing == topologies::Routing::ecmp       ? Forwarding::by_flow
                 : network.routing == topologies::Routing::adaptive ? Forwarding::adaptive
                                                                    : Forwarding::by_packet;
    queue_pairs = network.queue_pairs;
    seed = settings.seed;
    shortcuts = settings.shortcuts;

    network.pooled = false;
    const std::shared_ptr<const Topology> slowed = topologies::build_sprayed(network);
    const auto is_slow = [](const topologies::LinkFault& fault) { return fault.speed != 0; };
    nominal_ =
        std::erase_if(network.faults, is_slow) == 0 ? slowed : topologies::build_sprayed(network);
    lay_ports(*slowed, fluid_axes(transport, network, slowed->axes()));
    changes = port_changes(settings.cluster.network, *nominal_, ports);
  }

  void route(std::uint32_t src, std::uint32_t dst, std::uint32_t via,
             std::vector<backends::PortShare>& hops) const override {
    topologies::Route found;
    nominal_->next_hops(NpuId{src}, NpuId{dst}, found);
    // A relay's own route may lack a vertex that the whole one has, and is then free.
    if (via != kNone) static_cast<void>(keep_paths_through(*nominal_, via, found));
    hops.clear();
    for (const topologies::Hop& hop : found.hops)
      hops.push_back({port_of_[index_of(hop.link)], hop.share});
  }

  [[nodiscard]] std::pair<std::string, std::string> end_names(std::uint32_t port) const override {
    return nominal_->link_ends(topologies::LinkId{ports[port].link});
  }

 private:
  void lay_ports(const Topology& slowed, const std::vector<bool>& is_fluid) {
    if (slowed.link_count() > kMostPorts) {
      throw InputError{
          {},
          fmt::format("the network has over {} links, which is the packet backend's limit",
                      format_count(kMostPorts)),
          "simulate a part of the cluster with --npus, or use --backend flow"};
    }
    npus = vertices = slowed.npu_count();
    port_of_.assign(slowed.link_count(), kNone);
    for (std::uint64_t number = 0; number < slowed.link_count(); ++number) {
      const topologies::LinkId id{number};
      const topologies::Link link = slowed.link(id);
      if (link.bandwidth == Bandwidth{}) continue;
      const auto [from, to] = slowed.link_vertices(id);
      port_of_[number] = size32(ports);
      ports.push_back({from, to, link.bandwidth, nominal_->link(id).bandwidth, link.latency,
                       link.axis, is_fluid[link.axis], number});
      vertices = std::max({vertices, from + 1, to + 1});
    }
  }

  std::shared_ptr<const Topology> nominal_;
  std::vector<std::uint32_t> port_of_;  ///< By link.
};

}  // namespace

void attach_ports(const Settings& settings, Fabric& fabric) {
  if (!backends::traits_of(settings.backend).forwards) return;
  fabric.set_ports(std::make_shared<const TopologyPorts>(settings));
}

double payload_share(const Settings& settings) {
  if (!backends::traits_of(settings.backend).forwards) return 1;
  const backends::PacketSizes sizes =
      (settings.transport ? *settings.transport : TransportSettings{}).sizes();
  return static_cast<double>(sizes.payload) / sizes.full();
}

}  // namespace astra::simulation
