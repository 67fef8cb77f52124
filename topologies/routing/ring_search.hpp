#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace astra::topologies {

/// A short closed tour of `count` places that starts at place 0. It is 0, 1, 2, ... unless another
/// is found to be shorter. `costs[to * count + from]` is a number of links, plus a tiny fraction
/// that tells slow links from fast ones.
[[nodiscard]] std::vector<std::uint32_t> search_ring(std::uint32_t count,
                                                     std::span<const double> costs);

}  // namespace astra::topologies
