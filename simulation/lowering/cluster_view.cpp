#include "simulation/lowering/cluster_view.hpp"

#include "simulation/lowering/lower.hpp"
#include "simulation/lowering/ports.hpp"

namespace astra::simulation {
namespace {

bool hashes_routes(const Cluster& cluster) {
  return cluster.network.routing == topologies::Routing::ecmp;
}

}  // namespace

ClusterView::ClusterView(const Settings& settings, const Cluster& cluster,
                         const topologies::Topology* routed, Warnings& warnings)
    : built_{routed == nullptr ? topologies::build_topology(cluster.network, settings.seed)
                               : nullptr},
      unhashed_{hashes_routes(cluster) ? topologies::build_sprayed(cluster.network) : nullptr},
      faultless_{cluster.network.faults.empty()
                     ? nullptr
                     : topologies::build_sprayed({cluster.network.dimensions})},
      routed_{routed == nullptr ? *built_ : *routed},
      sprayed_{unhashed_ ? *unhashed_ : routed_},
      nccl_{healthy(), cluster.collectives, cluster.npu.name, payload_share(settings)},
      builder_{sprayed_,
               cluster.collectives,
               nccl_,
               cluster.npu.library,
               hashes_routes(cluster) || played_grain(settings) == Grain::messages,
               warnings,
               cluster.network.dimensions} {}

}  // namespace astra::simulation
