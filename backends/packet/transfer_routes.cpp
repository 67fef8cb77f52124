#include "backends/packet/transfer_routes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace astra {
namespace {

/// One for each pair of ends, without those whose weights cancel.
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

}  // namespace

TransferRoutes::TransferRoutes(const Fabric& whole) : table{*whole.ports()} {
  const PortGraph& graph = *whole.ports();
  std::vector<std::uint32_t> resources(graph.ports.size(), kNone);
  std::vector<PortShare> fluid_hops;
  for (std::uint32_t footprint = 0; footprint < whole.footprint_count(); ++footprint) {
    SplitFootprint& split = footprints.emplace_back();
    std::map<std::uint32_t, double> weights;  // By port.
    Time latency{};
    for (const StreamEnds& stream : merge_streams(whole.streams(FootprintId{footprint}))) {
      const std::uint32_t src = index_of(stream.src);
      const std::uint32_t dst = index_of(stream.dst);
      const PacketRoute route = table.add(src, dst, stream.via, stream.ack_via, fluid_hops);
      if (route.out.count > 0) split.streams.push_back({src, dst, stream.weight, route});
      for (const PortShare& hop : fluid_hops) weights[hop.port] += stream.weight * hop.share;
      latency = std::max(latency, route.fluid_latency);
    }
    std::vector<Load> loads;
    for (const auto& [port, weight] : weights) {
      const OutputPort& link = graph.ports[port];
      if (resources[port] == kNone) {
        resources[port] = index_of(fluid.add_resource({link.rate, link.latency}));
        fluid_ports.push_back(port);
      }
      loads.push_back({ResourceId{resources[port]}, weight});
      split.fluid_seconds =
          std::max(split.fluid_seconds, weight / static_cast<double>(link.rate.bytes_per_second));
    }
    fluid.add_footprint(loads, latency);
  }
}

}  // namespace astra
