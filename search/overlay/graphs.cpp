#include "search/overlay/graphs.hpp"

#include <algorithm>
#include <limits>

// Boost 1.74's own headers include ones that it has deprecated.
#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/bellman_ford_shortest_paths.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/connected_components.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/graph/edge_coloring.hpp>
#include <boost/graph/howard_cycle_ratio.hpp>
#include <boost/graph/kruskal_min_spanning_tree.hpp>

namespace astra::search::overlay {
namespace {

using Digraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                       boost::no_property, Silo, Silo>;
using PairGraph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                          boost::property<boost::edge_weight_t, double,
                                          boost::property<boost::edge_color_t, std::uint32_t>>>;

/// The graph of these arcs, which must be sorted by source. Their positions become edge indices.
Digraph digraph_of(Silo silos, std::span<const Arc> arcs) {
  std::vector<std::pair<Silo, Silo>> edges;
  edges.reserve(arcs.size());
  for (const auto [src, dst] : arcs) edges.emplace_back(src, dst);
  return {boost::edges_are_sorted, edges.begin(), edges.end(), silos};
}

auto by_edge(const double* values, const Digraph& graph) {
  return boost::make_iterator_property_map(values, get(boost::edge_index, graph));
}

/// The first silo that silo 0 does not reach, or `silos`.
Silo first_unreached(Silo silos, const Overlay& arcs) {
  std::vector<boost::default_color_type> colours(silos);
  boost::breadth_first_search(digraph_of(silos, arcs), 0, boost::color_map(colours.data()));
  return static_cast<Silo>(std::ranges::find(colours, boost::white_color) - colours.begin());
}

/// A route's length. Counting the routes as they are found makes every tie go to the earlier,
/// whatever the heap does with equal keys.
struct RouteLength {
  double length = 0;
  std::uint64_t found = 0;
  std::uint32_t links = 0;
  double seconds_per_byte = 0;
  friend auto operator<=>(const RouteLength&, const RouteLength&) = default;
};

Cycle cycle_through(std::vector<Silo> silos, const Overlay& arcs, std::span<const double> weights) {
  std::ranges::rotate(silos, std::ranges::min_element(silos));
  double sum = 0;
  for (std::size_t at = 0; at < silos.size(); ++at) {
    const Arc arc{silos[at], silos[(at + 1) % silos.size()]};
    sum += weights[std::ranges::lower_bound(arcs, arc) - arcs.begin()];
  }
  return {.mean = sum / static_cast<double>(silos.size()), .silos = std::move(silos)};
}

/// The silos of a cycle whose mean weight is above `mean`, or none.
std::vector<Silo> cycle_above(const Digraph& graph, std::span<const double> weights, double mean) {
  const Silo silos = num_vertices(graph);
  std::vector<double> slack(weights.size());
  std::ranges::transform(weights, slack.begin(), [&](double weight) { return mean - weight; });
  std::vector<double> distances(silos);
  std::vector<Silo> before(silos, kNone);
  if (boost::bellman_ford_shortest_paths(graph, silos, by_edge(slack.data(), graph), before.data(),
                                         distances.data(), std::plus{}, std::less{},
                                         boost::default_bellman_visitor{})) {
    return {};
  }
  std::vector<Silo> seen_from(silos, kNone);
  for (Silo start = 0; start < silos; ++start) {
    Silo silo = start;
    for (; silo != kNone && seen_from[silo] == kNone; silo = before[silo]) seen_from[silo] = start;
    if (silo == kNone || seen_from[silo] != start) continue;
    std::vector cycle{silo};
    while (before[cycle.back()] != silo) cycle.push_back(before[cycle.back()]);
    std::ranges::reverse(cycle);
    return cycle;
  }
  return {};
}

}  // namespace

std::optional<Arc> find_unreachable(Silo silos, const Overlay& arcs) {
  if (const Silo silo = first_unreached(silos, arcs); silo < silos) return Arc{0, silo};
  Overlay reversed = arcs;
  for (Arc& arc : reversed) std::swap(arc.src, arc.dst);
  std::ranges::sort(reversed);
  if (const Silo silo = first_unreached(silos, reversed); silo < silos) return Arc{silo, 0};
  return std::nullopt;
}

std::vector<std::uint32_t> connected_components(Silo vertices, std::span<const CoreLink> links) {
  PairGraph graph{vertices};
  for (const CoreLink& link : links) add_edge(link.ends.src, link.ends.dst, graph);
  std::vector<std::uint32_t> parts(vertices);
  boost::connected_components(graph, parts.data());
  return parts;
}

std::vector<Route> shortest_routes(Silo silos, std::span<const CoreLink> links) {
  std::vector<CoreLink> directed;
  directed.reserve(2 * links.size());
  for (const CoreLink& link : links) {
    directed.insert(directed.end(), 2, link);
    directed.back().ends = {link.ends.dst, link.ends.src};
  }
  std::ranges::stable_sort(directed, {}, [](const CoreLink& link) { return link.ends.src; });
  std::vector<Arc> arcs(directed.size());
  std::ranges::transform(directed, arcs.begin(), &CoreLink::ends);
  std::vector<RouteLength> steps(directed.size());
  std::ranges::transform(directed, steps.begin(), [](const CoreLink& link) {
    return RouteLength{
        .length = link.length, .links = 1, .seconds_per_byte = seconds_per_byte(link)};
  });
  const Digraph graph = digraph_of(silos, arcs);

  std::vector<Route> routes;
  routes.reserve(std::size_t{silos} * silos);
  std::vector<RouteLength> lengths(silos);
  std::vector<Silo> before(silos);
  std::uint64_t found = 0;
  const auto extend = [&found](const RouteLength& route, const RouteLength& step) {
    return RouteLength{.length = route.length + step.length,
                       .found = ++found,
                       .links = route.links + step.links,
                       .seconds_per_byte = route.seconds_per_byte + step.seconds_per_byte};
  };
  for (Silo origin = 0; origin < silos; ++origin) {
    boost::dijkstra_shortest_paths_no_color_map(
        graph, origin, before.data(), lengths.data(),
        boost::make_iterator_property_map(steps.data(), get(boost::edge_index, graph)),
        get(boost::vertex_index, graph), std::less{}, extend,
        RouteLength{std::numeric_limits<double>::infinity()}, RouteLength{},
        boost::default_dijkstra_visitor{});
    for (Silo end = 0; end < silos; ++end) {
      routes.push_back({.length = lengths[end].length,
                        .seconds_per_byte = lengths[end].seconds_per_byte,
                        .links = lengths[end].links,
                        .before = before[end]});
    }
  }
  return routes;
}

Cycle heaviest_cycle(Silo silos, const Overlay& arcs, std::span<const double> weights) {
  const Digraph graph = digraph_of(silos, arcs);
  // Boost's tolerance is absolute, so it is given weights of a known scale.
  const double scale = 1e9 / std::ranges::max(weights);
  std::vector<double> scaled(weights.size());
  std::ranges::transform(weights, scaled.begin(), [&](double weight) { return weight * scale; });
  std::vector<Digraph::edge_descriptor> edges;
  boost::maximum_cycle_mean(graph, get(boost::vertex_index, graph), by_edge(scaled.data(), graph),
                            get(boost::edge_index, graph), &edges);
  std::vector<Silo> heavier;
  heavier.reserve(edges.size());
  for (const auto edge : edges) heavier.push_back(source(edge, graph));

  // Boost also stops silently after 100 improvements, so Bellman-Ford proves or improves its
  // answer.
  Cycle cycle;
  for (; !heavier.empty(); heavier = cycle_above(graph, weights, cycle.mean * (1 + 1e-10))) {
    cycle = cycle_through(heavier, arcs, weights);
  }
  return cycle;
}

std::vector<Arc> spanning_tree(const Matrix& weights) {
  PairGraph graph{weights.side()};
  for (const auto [first, second] : all_pairs(weights.side())) {
    add_edge(first, second, weights[first][second], graph);
  }
  std::vector<PairGraph::edge_descriptor> edges;
  boost::kruskal_minimum_spanning_tree(graph, std::back_inserter(edges));
  std::vector<Arc> tree;
  tree.reserve(edges.size());
  for (const auto& edge : edges) {
    tree.push_back(
        {static_cast<Silo>(source(edge, graph)), static_cast<Silo>(target(edge, graph))});
  }
  return tree;
}

std::vector<std::vector<Arc>> split_into_matchings(Silo silos, std::span<const Arc> pairs) {
  PairGraph graph{silos};
  for (const auto [first, second] : pairs) add_edge(first, second, graph);
  const auto colours = get(boost::edge_color, graph);
  std::vector<std::vector<Arc>> matchings(boost::edge_coloring(graph, colours));
  for (const Arc pair : pairs) {
    matchings[colours[edge(pair.src, pair.dst, graph).first]].push_back(pair);
  }
  return matchings;
}

}  // namespace astra::search::overlay
