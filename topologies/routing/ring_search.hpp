#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace astra {

/// A short closed tour of `count` places that starts at place 0, where `costs[a * count + b]` is
/// the cost from a to b. It is 0, 1, 2, ... unless another is found to be shorter.
[[nodiscard]] std::vector<std::uint32_t> search_ring(std::uint32_t count,
                                                     std::span<const double> costs);

}  // namespace astra
