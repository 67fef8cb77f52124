#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "topologies/network_spec.hpp"
#include "topologies/shapes/wiring.hpp"

// The shapes. Each takes a dimension that `settle` has checked and completed.

namespace astra::topologies {

/// Refuses a dimension that cannot be built, and chooses the sides that it leaves open.
[[nodiscard]] DimensionSpec settle(DimensionSpec dimension);

/// `count` factors of `size` that are as near each other as can be, in ascending order.
[[nodiscard]] std::vector<std::uint32_t> even_sides(std::uint32_t size, std::size_t count);

/// Wires a ring, mesh, torus or hypercube.
[[nodiscard]] std::shared_ptr<const Wiring> wire_grid(const DimensionSpec& dimension);
[[nodiscard]] std::shared_ptr<const Wiring> wire_switch(const DimensionSpec& dimension);
[[nodiscard]] std::shared_ptr<const Wiring> wire_fully_connected(const DimensionSpec& dimension);
[[nodiscard]] std::shared_ptr<const Wiring> wire_dragonfly(const DimensionSpec& dimension);
/// Wires a fat tree or a rail fabric, whose members are all the NPUs of its groups of `below`.
[[nodiscard]] std::shared_ptr<const Wiring> wire_fat_tree(const DimensionSpec& dimension,
                                                          std::uint32_t below);
/// Wires a graph. Its switches keep their own names if there is only `one_copy` in the network.
[[nodiscard]] std::shared_ptr<const Wiring> wire_graph(const DimensionSpec& dimension,
                                                       bool one_copy);

}  // namespace astra::topologies
