#include "simulation/cost/isolated_timer.hpp"

#include <algorithm>
#include <utility>

#include "astra_core/engine/isolated_times.hpp"
#include "backends/backend.hpp"
#include "backends/flow/essential_fabric.hpp"
#include "simulation/cost/link_load.hpp"

namespace astra::simulation {

ExecutionGraph& IsolatedTimer::graph_for(const std::vector<FootprintId>& routes) {
  const auto [entry, is_new] = graphs_.try_emplace(routes);
  ExecutionGraph& graph = entry->second;
  if (!is_new) return graph;

  copies_.resize(fabric_.resources().size(), kNone);
  std::vector<Load> loads;
  for (const FootprintId route : routes) {
    loads.clear();
    for (const Load& load : fabric_.loads(route)) {
      std::uint32_t& copy = copies_[index_of(load.resource)];
      if (copy == kNone)
        copy = index_of(graph.fabric.add_resource(fabric_.resource(load.resource)));
      loads.push_back({ResourceId{copy}, load.weight});
    }
    graph.routes.push_back(graph.fabric.add_footprint(loads, fabric_.latency(route)));
  }
  for (const FootprintId route : routes) {
    for (const Load& load : fabric_.loads(route)) copies_[index_of(load.resource)] = kNone;
  }
  if (auto essential = backends::essential_fabric(graph.fabric))
    graph.fabric = std::move(*essential);
  graph.collectives.resize(1);
  return graph;
}

Time IsolatedTimer::of(std::shared_ptr<const LoweredSchedule> schedule,
                       const std::vector<FootprintId>& routes) {
  ExecutionGraph& graph = graph_for(routes);
  const std::uint32_t members = schedule->members;
  graph.schedules = {std::move(schedule)};
  const auto network = backends::make_network(backends::Backend::flow, graph.fabric);
  IsolatedTimes isolated{graph, *network};
  Time last{};
  for (std::uint32_t member = 0; member < members; ++member) {
    last = std::max(last, isolated.duration(0, member));
  }
  return last;
}

Time IsolatedTimer::of(const Connection& send) {
  Time least = Time::max();
  for (std::uint32_t path = 0; path < fabric_.equal_paths(send.footprint); ++path) {
    const ExecutionGraph& graph = graph_for({FootprintId{index_of(send.footprint) + path}});
    const auto network = backends::make_network(backends::Backend::flow, graph.fabric);
    network->start({}, {.footprint = graph.routes.front(),
                        .size = send.size,
                        .delay = send.delay,
                        .rate_cap = send.rate_cap});
    NetworkEvents events;
    while (events.arrivals.empty()) events = network->advance_to(network->next_event());
    least = std::min(least, events.arrivals.front().time);
  }
  return least;
}

double IsolatedTimer::busiest_link(const LoweredSchedule& schedule,
                                   const std::vector<FootprintId>& routes) {
  const ExecutionGraph& graph = graph_for(routes);
  LinkLoad load{graph.fabric};
  load.add(graph.routes, route_bytes(schedule));
  return load.take_busiest();
}

}  // namespace astra::simulation
