#pragma once

#include <bit>
#include <cstdint>

#include "astra_core/engine/fabric.hpp"
#include "astra_core/hash.hpp"

// Symmetry is found by comparing 64-bit fingerprints. A sum of them stands for an unordered set.

namespace astra::simulation {

/// Mixes in a weight at single precision, so that the order in which it was summed does not matter.
[[nodiscard]] inline std::uint64_t mix_weight(std::uint64_t seed, double weight) {
  return mix(seed, std::bit_cast<std::uint32_t>(static_cast<float>(weight)));
}

[[nodiscard]] inline std::uint64_t mix_count(std::uint64_t seed, std::int64_t count) {
  return mix(seed, static_cast<std::uint64_t>(count));
}

[[nodiscard]] inline std::uint64_t fingerprint(const Resource& resource) {
  return mix_count(0, resource.capacity.bytes_per_second);
}

}  // namespace astra::simulation
