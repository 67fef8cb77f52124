#pragma once

#include <cstdint>

#include "collectives/synthesis/trees/priced_ways.hpp"

namespace astra::collectives::synthesis {

/// A lower bound on what messages cost for each of the first `members` vertices to learn the terms
/// of all, as an all-reduce needs. The other vertices may sum and copy. With none of those and
/// equal costs both ways, it is twice the cheapest spanning tree.
[[nodiscard]] double least_for_all_reduce(const PairTable& costs, std::uint32_t members);

}  // namespace astra::collectives::synthesis
