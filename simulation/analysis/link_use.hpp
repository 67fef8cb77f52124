#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "simulation/result.hpp"

namespace astra {

/// The bytes that cross a link. They follow from what is sent, whenever that is.
struct LinkUse {
  LinkId link{};
  std::uint32_t axis = 0;
  Bandwidth bandwidth;
  double bytes = 0;

  [[nodiscard]] double seconds() const {
    return bytes / static_cast<double>(bandwidth.bytes_per_second);
  }
};

/// Calls `visit(resource, weight)` for what a footprint loads. Equal paths carry equal shares.
void for_each_load(const Fabric& fabric, FootprintId footprint, const auto& visit) {
  const std::uint32_t paths = fabric.equal_paths(footprint);
  for (std::uint32_t path = 0; path < paths; ++path) {
    for (const Load& load : fabric.loads(FootprintId{index_of(footprint) + path})) {
      visit(load.resource, load.weight / paths);
    }
  }
}

/// By resource, as `links` are. `bytes` are by footprint.
[[nodiscard]] std::vector<LinkUse> link_use(const Topology& topology, const Fabric& fabric,
                                            std::span<const LinkId> links,
                                            std::span<const double> bytes);

[[nodiscard]] std::vector<AxisUse> axis_use(const Topology& topology,
                                            std::span<const LinkUse> links);

/// Counts the links that hashing makes busier than any link of their axis is under spraying.
void count_collisions(std::span<const LinkUse> hashed, std::span<const AxisUse> sprayed,
                      std::span<AxisUse> axes);

}  // namespace astra
