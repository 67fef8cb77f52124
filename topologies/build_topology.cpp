#include <algorithm>
#include <memory>

#include "topologies/hierarchical_topology.hpp"
#include "topologies/network_spec.hpp"
#include "topologies/routing/given_routes.hpp"

namespace astra::topologies {

std::shared_ptr<const Topology> build_topology(const NetworkSpec& spec, std::uint64_t seed) {
  const auto routed = std::ranges::find_if(spec.dimensions, [](const DimensionSpec& dimension) {
    return dimension.graph && !dimension.graph->routes.empty();
  });
  if (routed == spec.dimensions.end()) return build_hierarchical(spec, seed);
  if (spec.dimensions.size() > 1) {
    throw InputError{routed->where, "a graph with routes is one of several dimensions",
                     "list all of the network's links in that graph, or leave the routes out"};
  }
  NetworkSpec single = spec;
  single.pooled = false;
  return with_given_routes(build_hierarchical(single, seed), *routed);
}

std::shared_ptr<const Topology> build_sprayed(NetworkSpec spec) {
  spec.routing = Routing::spray;
  return build_topology(spec, 0);
}

}  // namespace astra::topologies
