#pragma once

#include <cstdint>
#include <vector>

#include "topologies/shapes/parties.hpp"

namespace astra::topologies {

/// What all pairs put on the links of one line or ring of a grid, in one direction.
struct LineLoad {
  std::vector<Party> links;   ///< The place that each loaded link leaves, and the pairs on it.
  std::uint32_t longest = 0;  ///< The links on the longest route.
};

/// The traffic from each sender to each receiver that goes forward along a line of `size` places.
/// On a ring that is what has the shorter way forward, and half of what has a tie; on a ring of two
/// it is everything. The work follows the parties and the loaded links.
[[nodiscard]] LineLoad load_line(std::uint32_t size, bool is_ring, Parties senders,
                                 Parties receivers);

}  // namespace astra::topologies
