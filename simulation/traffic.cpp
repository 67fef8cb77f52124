#include "simulation/traffic.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "astra_core/hash.hpp"
#include "simulation/analysis/counted.hpp"
#include "simulation/analysis/link_use.hpp"
#include "simulation/lowering/ports.hpp"
#include "simulation/lowering/router.hpp"
#include "simulation/lowering/via.hpp"

namespace astra::simulation {

using topologies::Topology;

namespace {

constexpr std::size_t kFlowsPerReport = 64;

struct RoutedFlows {
  Fabric fabric;
  std::vector<FootprintId> footprints;  ///< By flow.
  FabricChanges changes;
  std::vector<double> bytes;  ///< By footprint.
  std::vector<LinkUse> links;
};

FootprintId route_pinned(const Settings& settings, const Topology& topology, const Flow& flow,
                         Router& router) {
  topologies::Route route;
  topology.next_hops(flow.src, flow.dst, route);
  if (flow.via != kNone && !keep_paths_through(topology, flow.via, route)) {
    throw std::invalid_argument{"a flow's via is not on its route"};
  }
  if (settings.cluster.network.routing == topologies::Routing::ecmp ||
      backends::traits_of(settings.backend).whole_messages) {
    keep_one_path(topology, mix(mix(settings.seed, index_of(flow.src)), index_of(flow.dst)), route);
  }
  return router.along(route, {flow.src, flow.dst, 1, flow.via, flow.ack_via});
}

/// Routes the flows. Without `pins`, each takes its usual routes whatever its `via`.
RoutedFlows route_flows(const Settings& settings, const Topology& topology,
                        std::span<const Flow> flows, bool pins) {
  const backends::BackendTraits& backend = backends::traits_of(settings.backend);
  RoutedFlows routed;
  if (pins) attach_ports(settings, routed.fabric);
  Router router{topology, backend.whole_messages, routed.fabric};
  const LinkTimeline timeline{settings.cluster.network};
  if (pins && !backend.forwards) router.follow(timeline);
  std::vector<double>& bytes = routed.bytes;
  for (const Flow& flow : flows) {
    const bool is_pinned = flow.via != kNone || (backend.forwards && flow.ack_via != kNone);
    routed.footprints.push_back(pins && is_pinned ? route_pinned(settings, topology, flow, router)
                                                  : router.between(flow.src, flow.dst));
    bytes.resize(routed.fabric.footprint_count());
    bytes[index_of(routed.footprints.back())] += static_cast<double>(flow.size.count);
  }
  routed.changes = router.changes();
  routed.links = link_use(topology, routed.fabric, router.links(), bytes);
  return routed;
}

std::vector<Time> play_flows(Network& network, std::span<const Flow> flows,
                             std::span<const FootprintId> footprints, const OnProgress& progress) {
  std::vector<std::uint32_t> by_start(flows.size());
  std::iota(by_start.begin(), by_start.end(), 0U);
  std::ranges::stable_sort(by_start, {}, [&](std::uint32_t flow) { return flows[flow].start; });

  std::vector<Time> finishes(flows.size());
  Time now{};
  std::size_t arrived = 0;
  for (auto next = by_start.begin();;) {
    for (; next != by_start.end() && flows[*next].start == now; ++next) {
      network.start(now, {.id = {*next},
                          .footprint = footprints[*next],
                          .size = flows[*next].size,
                          .traffic_class = index_of(flows[*next].dst)});
    }
    network.run_ahead(next == by_start.end() ? Time::max() : flows[*next].start);
    const Time event = network.next_event();
    if (next != by_start.end() && flows[*next].start < event) {
      now = flows[*next].start;
    } else if (event != kNoEvent) {
      now = event;
      for (const auto& [id, time] : network.advance_to(now).arrivals) {
        finishes[id.owner] = time;
        if (arrived++ % kFlowsPerReport == 0) progress("flows", arrived, flows.size());
      }
    } else {
      return finishes;
    }
  }
}

std::uint32_t largest_incast(std::span<const Flow> flows, std::span<const Time> finishes) {
  // A shorter flow fits in a queue, and disturbs no other.
  constexpr Bytes kLongFlow{100'000};
  std::vector<std::tuple<NpuId, Time, int, NpuId>> changes;
  for (std::size_t index = 0; index < flows.size(); ++index) {
    const Flow& flow = flows[index];
    if (flow.size < kLongFlow || flow.src == flow.dst) continue;
    changes.emplace_back(flow.dst, flow.start, 1, flow.src);
    changes.emplace_back(flow.dst, finishes[index], -1, flow.src);
  }
  std::ranges::sort(changes);
  std::map<NpuId, int> senders;
  std::uint32_t most = 0;
  for (const auto& [dst, time, change, src] : changes) {
    senders[src] += change;
    if (senders[src] == 0) senders.erase(src);
    most = std::max(most, size32(senders));
  }
  return most;
}

}  // namespace

TrafficResult time_flows(const Settings& settings, const Topology& topology,
                         std::span<const Flow> flows, const OnProgress& progress) {
  RoutedFlows routed = route_flows(settings, topology, flows, true);
  const auto network = backends::make_network(settings.backend, routed.fabric, routed.changes);
  TrafficResult result{play_flows(*network, flows, routed.footprints, progress),
                       axis_use(topology, routed.links)};
  for (const Flow& flow : flows) result.sent_bytes += static_cast<double>(flow.size.count);
  result.incast = largest_incast(flows, result.finishes);
  if (settings.cluster.network.routing == topologies::Routing::ecmp) {
    const auto sprayed = topologies::build_sprayed(settings.cluster.network);
    count_collisions(routed.links,
                     axis_use(*sprayed, route_flows(settings, *sprayed, flows, false).links),
                     result.axes);
  }
  if (const auto detoured = network->detoured_bytes(); !detoured.empty()) {
    move_detoured(topology, routed.fabric, detoured, routed.bytes, {}, routed.links, result.axes);
  }
  result.counters = network->counters();
  if (result.counters) static_cast<void>(use_counters(*result.counters, result.axes));
  return result;
}

}  // namespace astra::simulation
