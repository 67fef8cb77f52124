#pragma once

#include <cstdint>
#include <span>

namespace astra {

struct FlowArc {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double capacity = 0;
};

[[nodiscard]] double max_flow(std::uint32_t vertices, std::span<const FlowArc> arcs,
                              std::uint32_t source, std::uint32_t sink);

}  // namespace astra
