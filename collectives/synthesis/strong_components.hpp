#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace astra::collectives::synthesis {

/// For each vertex, a number from 0 that it shares with those that it reaches and is reached by.
[[nodiscard]] std::vector<std::uint32_t> strong_components(
    std::size_t vertices, const std::vector<std::pair<std::uint32_t, std::uint32_t>>& arcs);

}  // namespace astra::collectives::synthesis
