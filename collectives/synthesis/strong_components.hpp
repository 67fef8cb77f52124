#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace astra::collectives::synthesis {

/// Each vertex's strongly connected component. They are numbered from 0.
[[nodiscard]] std::vector<std::uint32_t> strong_components(
    std::size_t vertices, const std::vector<std::pair<std::uint32_t, std::uint32_t>>& arcs);

}  // namespace astra::collectives::synthesis
