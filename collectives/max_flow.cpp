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

namespace astra {

double max_flow(std::uint32_t vertices, std::span<const FlowArc> arcs, std::uint32_t source,
                std::uint32_t sink) {
  using Traits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;
  struct Residual {
    double capacity = 0;
    double left = 0;
    Traits::edge_descriptor reverse;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Residual>
      graph{vertices};
  for (const auto& [from, to, capacity] : arcs) {
    const auto forward = boost::add_edge(from, to, {capacity}, graph).first;
    graph[forward].reverse = boost::add_edge(to, from, {0, 0, forward}, graph).first;
  }
  std::vector<boost::default_color_type> trees(vertices);
  return boost::boykov_kolmogorov_max_flow(graph, boost::get(&Residual::capacity, graph),
                                           boost::get(&Residual::left, graph),
                                           boost::get(&Residual::reverse, graph), trees.data(),
                                           boost::get(boost::vertex_index, graph), source, sink);
}

}  // namespace astra
