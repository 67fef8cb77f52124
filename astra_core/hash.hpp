#pragma once

#include <cstdint>

namespace astra {

/// Folds `value` into `seed` with SplitMix64's finaliser. Also the source of seeded draws, since
/// the standard distributions differ between libraries.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  std::uint64_t bits = (seed * 0xff51afd7ed558ccdULL) + value + 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

/// Draw number `draw` of the sequence `seed`, uniform in [0, 1).
[[nodiscard]] constexpr double uniform(std::uint64_t seed, std::uint64_t draw) {
  return static_cast<double>(mix(mix(0, seed), draw) >> 11U) * 0x1p-53;
}

}  // namespace astra
