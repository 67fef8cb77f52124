#include "collectives/synthesis/strong_components.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

namespace astra::collectives::synthesis {

std::vector<std::uint32_t> strong_components(
    std::size_t vertices, const std::vector<std::pair<std::uint32_t, std::uint32_t>>& arcs) {
  const boost::compressed_sparse_row_graph<> graph{boost::edges_are_unsorted_multi_pass,
                                                   arcs.begin(), arcs.end(), vertices};
  std::vector<std::uint32_t> components(vertices);
  boost::strong_components(graph, boost::make_iterator_property_map(
                                      components.begin(), boost::get(boost::vertex_index, graph)));
  return components;
}

}  // namespace astra::collectives::synthesis
