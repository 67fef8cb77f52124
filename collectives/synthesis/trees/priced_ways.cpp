#include "collectives/synthesis/trees/priced_ways.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>

namespace astra::collectives::synthesis {
namespace {

/// A path must be this much cheaper than a way that there already is, lest rounding decide.
constexpr double kClearlyCheaper = 1 - 1e-9;

using ArcEnds = std::pair<std::uint32_t, std::uint32_t>;
/// An edge's property is the number of its arc.
using NumberedGraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, std::uint32_t,
                                       boost::no_property, std::uint32_t, std::uint32_t>;

NumberedGraph numbered_graph(const std::vector<ArcEnds>& ends, std::uint32_t vertices) {
  const std::vector<std::uint32_t> numbers = first_vertices(size32(ends));
  return {boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), numbers.begin(),
          vertices};
}

struct ArcRecorder : boost::default_dijkstra_visitor {
  PairPaths* paths = nullptr;

  void examine_vertex(std::uint32_t vertex, const NumberedGraph& /*graph*/) const {
    paths->order.push_back(vertex);
  }
  void edge_relaxed(NumberedGraph::edge_descriptor edge, const NumberedGraph& graph) const {
    paths->before[boost::target(edge, graph)] = graph[edge];
  }
};

/// Here `before` has each vertex's last arc.
PairPaths search_from(const NumberedGraph& graph, std::uint32_t source,
                      std::span<const double> lengths) {
  const std::size_t vertices = boost::num_vertices(graph);
  PairPaths paths{std::vector<double>(vertices), std::vector(vertices, kNone)};
  paths.order.reserve(vertices);
  boost::dijkstra_shortest_paths_no_color_map(
      graph, source, boost::dummy_property_map{}, paths.costs.data(),
      boost::make_iterator_property_map(lengths.data(), boost::get(boost::edge_bundle, graph)),
      boost::get(boost::vertex_index, graph), std::less{}, std::plus{}, kNoWay, 0.0,
      ArcRecorder{{}, &paths});
  return paths;
}

}  // namespace

PairTable PairTable::among(std::span<const std::uint32_t> some, bool reversed) const {
  PairTable table{size32(some), 0};
  for (std::uint32_t from = 0; from < some.size(); ++from) {
    for (std::uint32_t to = 0; to < some.size(); ++to) {
      table.at(from, to) = reversed ? at(some[to], some[from]) : at(some[from], some[to]);
    }
  }
  return table;
}

std::vector<std::uint32_t> first_vertices(std::uint32_t count) {
  std::vector<std::uint32_t> vertices(count);
  std::iota(vertices.begin(), vertices.end(), 0U);
  return vertices;
}

PricedWays::PricedWays(const TreeProblem& problem, const TreeGroup& group,
                       std::span<const double> prices, bool free_paths)
    : problem_{problem},
      group_{group},
      costs_{group.vertices(), kNoWay},
      latencies_{group.vertices(), 0},
      known_(costs_.cells.size(), kNone) {
  for (std::uint32_t index = 0; index < group.ways.size(); ++index) {
    const Way& way = group.ways[index];
    const double cost = cost_of(way, prices);
    if (cost >= kClearlyCheaper * costs_.at(way.from, way.to)) continue;
    costs_.at(way.from, way.to) = cost;
    latencies_.at(way.from, way.to) = way.latency;
    known_[(std::size_t{way.from} * group.vertices()) + way.to] = index;
  }
  if (free_paths) add_paths(prices);
}

void PricedWays::add_paths(std::span<const double> prices) {
  const RateGraph& graph = problem_.graph;
  // Arcs into a member lead to a twin of it, which has none out.
  std::vector<std::uint32_t> arrival = first_vertices(graph.vertices());
  for (std::uint32_t member = 0; member < group_.members; ++member) {
    arrival[group_.in_graph[member]] = graph.vertices() + member;
  }
  std::vector<ArcEnds> ends;
  ends.reserve(graph.arcs.size());
  for (const RateGraph::Arc& arc : graph.arcs) ends.emplace_back(arc.src, arrival[arc.dst]);
  const NumberedGraph search = numbered_graph(ends, graph.vertices() + group_.members);

  std::vector<double> latency(boost::num_vertices(search));
  for (std::uint32_t from = 0; from < group_.vertices(); ++from) {
    PairPaths paths = search_from(search, group_.in_graph[from], prices);
    for (const std::uint32_t vertex : paths.order) {
      const std::uint32_t link = paths.before[vertex];
      latency[vertex] = link == kNone ? 0 : latency[ends[link].first] + problem_.latencies[link];
    }
    for (std::uint32_t to = 0; to < group_.vertices(); ++to) {
      const std::uint32_t end = arrival[group_.in_graph[to]];
      if (to == from || paths.costs[end] >= kClearlyCheaper * costs_.at(from, to)) continue;
      costs_.at(from, to) = paths.costs[end];
      latencies_.at(from, to) = latency[end];
      known_[(std::size_t{from} * group_.vertices()) + to] = kNone;
    }
    last_links_.push_back(std::move(paths.before));
  }
}

Way PricedWays::path(std::uint32_t from, std::uint32_t to) const {
  const RateGraph& graph = problem_.graph;
  Way way{.from = from, .to = to, .latency = latencies_.at(from, to), .pinned = true};
  std::uint32_t vertex = to < group_.members ? graph.vertices() + to : group_.in_graph[to];
  while (vertex != group_.in_graph[from]) {
    way.links.push_back({last_links_[from][vertex]});
    vertex = graph.arcs[way.links.back().link].src;
  }
  std::ranges::reverse(way.links);
  return way;
}

std::vector<PairPaths> paths_from_each(const PairTable& costs) {
  std::vector<ArcEnds> ends;
  std::vector<double> lengths;
  for (std::uint32_t from = 0; from < costs.vertices; ++from) {
    for (std::uint32_t to = 0; to < costs.vertices; ++to) {
      if (costs.at(from, to) == kNoWay) continue;
      ends.emplace_back(from, to);
      lengths.push_back(costs.at(from, to));
    }
  }
  const NumberedGraph graph = numbered_graph(ends, costs.vertices);
  std::vector<PairPaths> all;
  all.reserve(costs.vertices);
  for (std::uint32_t source = 0; source < costs.vertices; ++source) {
    for (std::uint32_t& before : all.emplace_back(search_from(graph, source, lengths)).before) {
      if (before != kNone) before = ends[before].first;
    }
  }
  return all;
}

}  // namespace astra::collectives::synthesis
