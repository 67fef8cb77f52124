#include "collectives/max_flow.hpp"

#include <vector>

// GCC takes an iterator inside Boost's graphs for one that may be uninitialised.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#pragma GCC diagnostic pop

namespace astra::collectives {

struct MaximumFlow::ResidualGraph {
  using Edge =
      boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
  struct Residual {
    double capacity = 0;
    double left = 0;
    Edge reverse;
  };

  explicit ResidualGraph(std::uint32_t vertices) : graph{vertices}, trees(vertices) {}

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Residual>
      graph;
  std::vector<boost::default_color_type> trees;
  std::vector<Edge> arcs;
};

// Boost's search first fills the paths of two arcs. It takes any edge between their middle and the
// sink for the second arc, and loses flow where there are several. Two more vertices before the
// source leave it no such path.
MaximumFlow::MaximumFlow(std::uint32_t vertices, std::span<const FlowArc> arcs,
                         std::uint32_t source)
    : residual_{std::make_unique<ResidualGraph>(vertices + 2)} {
  auto& graph = residual_->graph;
  const auto add = [&](const FlowArc& arc) {
    const auto forward = boost::add_edge(arc.from, arc.to, {arc.capacity}, graph).first;
    graph[forward].reverse = boost::add_edge(arc.to, arc.from, {0, 0, forward}, graph).first;
    return forward;
  };
  residual_->arcs.reserve(arcs.size());
  for (const FlowArc& arc : arcs) residual_->arcs.push_back(add(arc));
  constexpr double kUnlimited = 1e300;
  add({vertices + 1, vertices, kUnlimited});
  add({vertices, source, kUnlimited});
}

MaximumFlow::~MaximumFlow() = default;

void MaximumFlow::set_capacity(std::size_t arc, double capacity) {
  residual_->graph[residual_->arcs[arc]].capacity = capacity;
}

double MaximumFlow::into(std::uint32_t sink) {
  using Residual = ResidualGraph::Residual;
  auto& graph = residual_->graph;
  return boost::boykov_kolmogorov_max_flow(
      graph, boost::get(&Residual::capacity, graph), boost::get(&Residual::left, graph),
      boost::get(&Residual::reverse, graph), residual_->trees.data(),
      boost::get(boost::vertex_index, graph), boost::num_vertices(graph) - 1, sink);
}

bool MaximumFlow::is_before_cut(std::uint32_t vertex) const {
  return residual_->trees[vertex] == boost::black_color;
}

}  // namespace astra::collectives
