#pragma once

#include <memory>
#include <span>

#include "topologies/shapes/divisor.hpp"
#include "topologies/shapes/wiring.hpp"

namespace astra::topologies {

/// A dimension that joins `size` groups of `stride` NPUs, where `size` is more than one.
struct RingLevel {
  std::shared_ptr<const Wiring> wiring;
  Divisor stride;
  Divisor size;
};

/// Puts NPUs in the order of a ring that keeps each group of each level together, and visits the
/// groups in the order that suits the level's shape. The levels come innermost first.
void order_ring_by_levels(std::span<const RingLevel> levels, std::span<NpuId> npus);

}  // namespace astra::topologies
