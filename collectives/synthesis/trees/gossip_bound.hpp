#pragma once

#include <cstdint>

#include "collectives/synthesis/trees/priced_ways.hpp"

namespace astra::collectives::synthesis {

/// The least that messages cost for each of the first `members` nodes to learn the terms of all.
/// The other nodes may sum and copy. With none of those and equal costs both ways, it is twice the
/// cheapest spanning tree.
[[nodiscard]] double least_for_all_reduce(const PairTable& costs, std::uint32_t members);

}  // namespace astra::collectives::synthesis
