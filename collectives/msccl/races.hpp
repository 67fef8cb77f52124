#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "astra_core/engine/dependencies.hpp"

namespace astra::collectives::msccl {

/// What one step does to its GPU's memory. A thread block's steps are numbered in their order.
struct MemoryAccess {
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  std::uint32_t gpu = 0;
  std::uint32_t block = 0;
  Range read;
  Range written;
};

struct Race {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

/// Finds two steps that touch one chunk, one of them writing, with nothing to say which comes
/// first. Without such a pair, every order of the steps gives the same result, so that it is enough
/// to verify one. `steps` are sorted by GPU and thread block, and `order` has no cycle.
[[nodiscard]] std::optional<Race> find_race(std::span<const MemoryAccess> steps,
                                            const Dependencies& order);

}  // namespace astra::collectives::msccl
