#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "simulation/result.hpp"

namespace astra {

/// The bytes that cross a link. They follow from what is sent, whenever that is.
struct LinkUse {
  LinkId link{};
  double bytes = 0;
  double seconds = 0;  ///< Bytes over bandwidth.
};

/// `links` are by resource, and `bytes` by footprint. Equal paths carry equal shares.
[[nodiscard]] std::vector<LinkUse> link_use(const Fabric& fabric, std::span<const LinkId> links,
                                            std::span<const double> bytes);

[[nodiscard]] std::vector<AxisUse> axis_use(const Topology& topology,
                                            std::span<const LinkUse> links);

/// Counts the links that hashing makes busier than any link of their axis is under spraying.
void count_collisions(const Topology& topology, std::span<const LinkUse> hashed,
                      std::span<const AxisUse> sprayed, std::span<AxisUse> axes);

}  // namespace astra
