#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace astra::collectives::nccl {

/// Places in the order of a ring.
using Ring = std::vector<std::uint32_t>;

/// The most places to pack rings among. The search tries every ring, and there are (n - 1)! of
/// them.
constexpr std::uint32_t kMostToPack = 8;

/// As many rings of one rate as fit on the direct links among `count` places, at the rate of the
/// slowest link or at half of it, whichever carries more. `rates[from * count + to]` is zero where
/// there is no link. Empty if no ring passes through all the places.
[[nodiscard]] std::vector<Ring> pack_rings(std::uint32_t count, std::span<const double> rates);

}  // namespace astra::collectives::nccl
