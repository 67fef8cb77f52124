#pragma once

#include <algorithm>
#include <cstdint>

#include "simulation/forecast/fleet.hpp"
#include "simulation/settings/settings.hpp"
#include "topologies/topology.hpp"

namespace astra::simulation {

/// How many consecutive NPUs fail together, and share disks and NICs for storage. A fast domain
/// may hold many servers.
[[nodiscard]] inline std::uint32_t npus_per_server(const Cluster& cluster,
                                                   const topologies::Topology& topology) {
  constexpr std::uint32_t kUsualNpus = 8;
  constexpr std::uint32_t kTrayNpus = 4;  // Of an NVL72's tray, and of a TPU's host.
  if (const std::uint32_t given = fleet_of(cluster).server_npus; given != 0) {
    return std::min(given, topology.npu_count());
  }
  const std::uint32_t domain = topologies::npus_per_node(topology.axes());
  const topologies::Shape shape = cluster.network.dimensions.front().shape;
  const bool has_trays =
      domain % 36 == 0 || shape == topologies::Shape::torus || shape == topologies::Shape::mesh;
  const std::uint32_t usual = has_trays ? kTrayNpus : kUsualNpus;
  return domain < 2 * usual ? domain : usual;
}

}  // namespace astra::simulation
