#pragma once

#include <cstdint>
#include <vector>

#include "topologies/network_spec.hpp"
#include "topologies/routing/hierarchy.hpp"

// From dimensions as they are described to the copies of their shapes.

namespace astra::topologies {

/// Names and settles the dimensions, and refuses those that do not go together.
[[nodiscard]] std::vector<DimensionSpec> settle_all(const NetworkSpec& spec);

/// The NPUs behind one endpoint of a dimension that joins groups of `stride` NPUs.
[[nodiscard]] inline std::uint32_t endpoint_npus(const DimensionSpec& dimension,
                                                 std::uint32_t stride) {
  return dimension.bandwidth_of == BandwidthOf::group ? stride : 1;
}

/// Wires a settled dimension that joins groups of `below` of the network's `endpoints`.
[[nodiscard]] Layer make_layer(const DimensionSpec& dimension, std::uint32_t below,
                               std::uint32_t endpoints);

}  // namespace astra::topologies
