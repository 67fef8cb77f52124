#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "topologies/network_spec.hpp"
#include "topologies/shapes/wiring.hpp"

// From a network's dimensions to the axes along which collectives run their phases.

namespace astra::topologies {

/// Appends the axes of dimension number `index`, which joins groups of `stride` NPUs.
void add_axes(const DimensionSpec& dimension, std::uint32_t index, std::uint32_t stride,
              std::vector<Axis>& axes);

/// Says which axes of a dimension with in-network reduction can use it. An axis of a graph can only
/// if all its links end at switches that reduce.
void mark_reducing(const DimensionSpec& dimension, const Wiring& wiring, std::span<Axis> axes);

/// Says which of all the axes of a network of so many dimensions lie inside a server.
void mark_within_node(std::span<Axis> axes, std::size_t dimensions);

}  // namespace astra::topologies
