#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "astra_core/collective_kind.hpp"
#include "astra_core/effort.hpp"
#include "collectives/synthesis/trees/link_chart.hpp"

namespace astra::collectives::synthesis {

/// Seconds for each byte of the buffer, which no algorithm can beat.
struct RateBound {
  double time = 0;
  std::string_view reason;  ///< What it counts, for people.
};

/// The cut bound: the bytes that must leave a set of vertices, switches included, over the rate of
/// the links that leave it, for the set where that is most. It finds the tightest of all sets as
/// ForestColl does (Zhao et al., arXiv 2402.06787), by a maximum flow to each member. For an
/// all-to-all, and on a graph that is too large for the effort, it tries only single members, the
/// sets that the faster links join, and the first half. `root` is a position among the members.
[[nodiscard]] RateBound cut_bound(const RateGraph& graph, CollectiveKind kind,
                                  std::span<const std::uint32_t> members, std::uint32_t root,
                                  Effort effort);

}  // namespace astra::collectives::synthesis
