#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "astra_core/hash.hpp"

namespace astra {

/// A seeded stream of draws. The standard distributions would differ between libraries.
class Random {
 public:
  /// Work that runs side by side takes a `stream` each, so that no draw depends on the threads.
  explicit constexpr Random(std::uint64_t seed, std::uint64_t stream = 0)
      : seed_{mix(mix(0, seed), stream)} {}

  [[nodiscard]] constexpr std::uint64_t bits() { return mix(seed_, draws_++); }

  /// An integer from 0 to `count` - 1.
  [[nodiscard]] constexpr std::uint32_t below(std::uint32_t count) {
    return static_cast<std::uint32_t>(((bits() >> 32U) * count) >> 32U);
  }

  /// A uniform draw in [0, 1).
  [[nodiscard]] constexpr double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// A normal draw, with mean 0 and standard deviation 1.
  [[nodiscard]] double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  constexpr void shuffle(auto& items) {
    for (auto left = static_cast<std::uint32_t>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace astra
