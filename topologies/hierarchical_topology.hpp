#pragma once

#include <cstdint>
#include <memory>

#include "topologies/network_spec.hpp"

namespace astra::topologies {

/// The topology that joins the spec's dimensions, innermost first, and computes its routes from
/// their shapes. `seed` is that of ECMP's hash. Refuses failed links that split the network.
[[nodiscard]] std::shared_ptr<const Topology> build_hierarchical(const NetworkSpec& spec,
                                                                 std::uint64_t seed);

}  // namespace astra::topologies
