#pragma once

#include <cstdint>

namespace astra::topologies {

/// One digit of the NPUs' numbers in a mixed radix, such as an NPU's place in its server, or its
/// server's place on a leaf. To shift the digit is to add one to it, modulo its radix, in the
/// numbers of all NPUs at once.
struct Digit {
  std::uint32_t stride = 1;
  std::uint32_t radix = 1;

  [[nodiscard]] constexpr std::uint32_t of(std::uint32_t number) const {
    return number / stride % radix;
  }
  /// The number with this digit set to zero.
  [[nodiscard]] constexpr std::uint32_t cleared(std::uint32_t number) const {
    return number - (of(number) * stride);
  }
  /// Whether a shift keeps every number within its aligned block of this size.
  [[nodiscard]] constexpr bool stays_within(std::uint32_t block) const {
    return block % (stride * radix) == 0;
  }
  /// Whether a shift moves each aligned block of this size as a whole.
  [[nodiscard]] constexpr bool moves_whole(std::uint32_t block) const {
    return stride % block == 0;
  }
  /// The same digit in the numbers of such blocks.
  [[nodiscard]] constexpr Digit in_blocks_of(std::uint32_t block) const {
    return {.stride = stride / block, .radix = radix};
  }
  friend bool operator==(const Digit&, const Digit&) = default;
};

}  // namespace astra::topologies
