#include "backends/packet/transfer_routes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "astra_core/error.hpp"

namespace astra::backends {
namespace {

/// One stream for each pair of ends, without those whose weights cancel.
std::vector<StreamEnds> merge_streams(std::span<const StreamEnds> streams) {
  const auto ends = [](const StreamEnds& one) {
    return std::tuple{one.src, one.dst, one.via, one.ack_via};
  };
  std::vector<StreamEnds> sorted{streams.begin(), streams.end()};
  std::ranges::stable_sort(sorted, {}, ends);
  std::vector<StreamEnds> merged;
  double heaviest = 0;
  for (const StreamEnds& stream : sorted) {
    heaviest = std::max(heaviest, stream.weight);
    if (merged.empty() || ends(merged.back()) != ends(stream)) {
      merged.push_back(stream);
    } else {
      merged.back().weight += stream.weight;
    }
  }
  std::erase_if(merged, [&](const StreamEnds& one) { return one.weight <= 1e-12 * heaviest; });
  return merged;
}

/// Switches choose only among the next hops of their shortest paths, so packets cannot take a
/// longer way round a link that fails during the run.
void refuse_lost_packet_routes(const PortGraph& graph, TransferRoutes& routes) {
  std::vector<bool> is_dead(graph.ports.size());
  for (const PortChange& change : graph.changes) is_dead[change.port] = change.is_avoided;
  const auto dead = std::find(is_dead.begin(), is_dead.end(), true);
  if (dead == is_dead.end()) return;
  const std::vector<bool> is_cut_off = routes.table.avoid(is_dead);
  routes.table.avoid(std::vector<bool>(is_dead.size()));
  for (const SplitFootprint& footprint : routes.footprints) {
    for (const PacketStream& stream : footprint.streams) {
      if (!is_cut_off[stream.route.out.first] && !is_cut_off[stream.route.back.first]) continue;
      throw InputError{
          {"--fail-link"},
          fmt::format("a link fails for good during the run, and packets from NPU {} "
                      "to NPU {} have no other path of the same length",
                      stream.src, stream.dst),
          "give the fault an end, fail the link from the start, or use --backend flow"};
    }
  }
}

}  // namespace

TransferRoutes::TransferRoutes(const Fabric& whole) : table{*whole.ports()} {
  const PortGraph& graph = *whole.ports();
  std::vector<std::uint32_t> resources(graph.ports.size(), kNone);
  std::map<ResourceId, ResourceId> copy_resources;
  std::vector<PortShare> fluid_hops;
  for (std::uint32_t footprint = 0; footprint < whole.footprint_count(); ++footprint) {
    SplitFootprint& split = footprints.emplace_back();
    std::map<std::uint32_t, double> weights;  // By port.
    Time latency{};
    for (const StreamEnds& stream : merge_streams(whole.streams(FootprintId{footprint}))) {
      const std::uint32_t src = index_of(stream.src);
      const std::uint32_t dst = index_of(stream.dst);
      const PacketRoute route = table.add(src, dst, stream.via, stream.ack_via, fluid_hops);
      if (route.out.count > 0)
        split.streams.push_back({.src = src, .dst = dst, .weight = stream.weight, .route = route});
      for (const PortShare& hop : fluid_hops) weights[hop.port] += stream.weight * hop.share;
      latency = std::max(latency, route.fluid_latency);
    }
    std::vector<Load> loads;
    for (const auto& [port, weight] : weights) {
      const OutputPort& link = graph.ports[port];
      if (resources[port] == kNone) {
        resources[port] =
            index_of(fluid.add_resource({.capacity = link.rate, .latency = link.latency}));
        fluid_ports.push_back(port);
      }
      loads.push_back({ResourceId{resources[port]}, weight});
      split.fluid_seconds =
          std::max(split.fluid_seconds, weight / static_cast<double>(link.rate.bytes_per_second));
    }
    // A copy to the host or to storage has no stream between NPUs, and is a fluid on its own loads.
    if (whole.streams(FootprintId{footprint}).empty()) {
      for (const auto [resource, weight] : whole.loads(FootprintId{footprint})) {
        const auto [entry, is_new] = copy_resources.try_emplace(resource);
        if (is_new) {
          entry->second = fluid.add_resource(whole.resource(resource));
          fluid_ports.push_back(kNone);
        }
        loads.push_back({entry->second, weight});
      }
    }
    fluid.add_footprint(loads, latency);
  }
  for (const PortChange& change : graph.changes) {
    if (resources[change.port] == kNone) continue;
    fluid_changes.capacities[ResourceId{resources[change.port]}].push_back(
        {.time = change.time,
         .value = change.down_until > change.time ? Bandwidth{} : change.rate});
  }
  refuse_lost_packet_routes(graph, *this);
}

}  // namespace astra::backends
