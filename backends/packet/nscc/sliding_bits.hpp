#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace astra::backends {

/// A set of packet numbers that holds all below some number, and a few above it.
class SlidingBits {
 public:
  void clear() {
    words_.assign(8, 0);
    mask_ = 7;
    lowest_missing_ = 0;
  }

  [[nodiscard]] std::uint32_t lowest_missing() const { return lowest_missing_; }
  [[nodiscard]] bool has(std::uint32_t number) const {
    return ((word(number / 64) >> (number % 64)) & 1U) != 0;
  }
  /// A bit for each of the 64 numbers from `first`.
  [[nodiscard]] std::uint64_t from(std::uint32_t first) const {
    const std::uint32_t shift = first % 64;
    return (word(first / 64) >> shift) | ((word((first / 64) + 1) << 1U) << (63 - shift));
  }

  /// The number must not yet be in the set.
  void add(std::uint32_t number) {
    while ((number / 64) - (lowest_missing_ / 64) > mask_) grow();
    words_[(number / 64) & mask_] |= std::uint64_t{1} << (number % 64);
    if (number != lowest_missing_) return;
    std::uint32_t index = number / 64;
    for (; words_[index & mask_] == kFull; ++index) words_[index & mask_] = 0;
    lowest_missing_ =
        (64 * index) + static_cast<std::uint32_t>(std::countr_one(words_[index & mask_]));
  }

 private:
  static constexpr std::uint64_t kFull = ~std::uint64_t{0};

  [[nodiscard]] std::uint64_t word(std::uint32_t index) const {
    const std::uint32_t base = lowest_missing_ / 64;
    if (index < base) return kFull;
    return index - base > mask_ ? 0 : words_[index & mask_];
  }

  void grow() {
    std::vector<std::uint64_t> larger(2 * words_.size());
    const std::uint32_t base = lowest_missing_ / 64;
    for (std::uint32_t index = base; index <= base + mask_; ++index) {
      larger[index & ((2 * mask_) + 1)] = words_[index & mask_];
    }
    words_ = std::move(larger);
    mask_ = (2 * mask_) + 1;
  }

  std::vector<std::uint64_t> words_;  ///< A ring, from the word of the lowest missing number.
  std::uint32_t mask_ = 0;
  std::uint32_t lowest_missing_ = 0;
};

}  // namespace astra::backends
