#include "simulation/traffic.hpp"

#include <algorithm>
#include <numeric>

#include "simulation/analysis/link_use.hpp"
#include "simulation/lowering/router.hpp"

namespace astra {
namespace {

constexpr std::size_t kFlowsPerReport = 64;

struct RoutedFlows {
  Fabric fabric;
  std::vector<FootprintId> footprints;  ///< By flow.
  std::vector<LinkUse> links;
};

RoutedFlows route_flows(const Topology& topology, Backend backend, std::span<const Flow> flows) {
  RoutedFlows routed;
  Router router{topology, traits_of(backend).whole_messages, routed.fabric};
  std::vector<double> bytes;
  for (const Flow& flow : flows) {
    routed.footprints.push_back(router.between(flow.src, flow.dst));
    bytes.resize(routed.fabric.footprint_count());
    bytes[index_of(routed.footprints.back())] += static_cast<double>(flow.size.count);
  }
  routed.links = link_use(topology, routed.fabric, router.links(), bytes);
  return routed;
}

}  // namespace

TrafficResult time_flows(const Settings& settings, const Topology& topology,
                         std::span<const Flow> flows, const OnProgress& progress) {
  const Backend backend = settings.backend;
  const RoutedFlows routed = route_flows(topology, backend, flows);
  TrafficResult result{std::vector<Time>(flows.size()), axis_use(topology, routed.links)};
  if (settings.cluster.network.routing == Routing::ecmp) {
    const auto sprayed = build_sprayed(settings.cluster.network);
    count_collisions(routed.links, axis_use(*sprayed, route_flows(*sprayed, backend, flows).links),
                     result.axes);
  }
  std::vector<std::uint32_t> by_start(flows.size());
  std::iota(by_start.begin(), by_start.end(), 0U);
  std::ranges::stable_sort(by_start, {}, [&](std::uint32_t flow) { return flows[flow].start; });

  const auto network = make_network(backend, routed.fabric);
  Time now{};
  std::size_t arrived = 0;
  for (auto next = by_start.begin();;) {
    for (; next != by_start.end() && flows[*next].start == now; ++next) {
      network->start(now, {{*next}, routed.footprints[*next], flows[*next].size});
    }
    const std::optional<Time> event = network->next_event();
    if (next != by_start.end() && (!event || flows[*next].start < *event)) {
      now = flows[*next].start;
    } else if (event) {
      now = *event;
      for (const auto& [id, time] : network->advance_to(now).arrivals) {
        result.finishes[id.owner] = time;
        if (arrived++ % kFlowsPerReport == 0) progress("flows", arrived, flows.size());
      }
    } else {
      return result;
    }
  }
}

}  // namespace astra
