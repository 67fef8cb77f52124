#pragma once

#include <memory>
#include <utility>

#include "topologies/network_spec.hpp"

namespace astra::topologies {

/// Calls `change` with whatever holds the `bandwidth` and `latency` of the dimension's links: the
/// dimension itself, or each edge of its graph. Other dimensions that share the graph keep theirs.
void change_links(DimensionSpec& dimension, const auto& change) {
  if (dimension.shape != Shape::graph) {
    change(dimension);
    return;
  }
  LinkGraph graph = *dimension.graph;
  for (LinkGraph::Edge& edge : graph.edges) change(edge);
  dimension.graph = std::make_shared<const LinkGraph>(std::move(graph));
}

}  // namespace astra::topologies
