#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "workloads/npu.hpp"
#include "workloads/transformer/stack.hpp"

// A step waits for its slowest NPU. Every rank is given that expected wait, and not a draw of its
// own, so that ranks stay alike and a symmetric job still folds.

namespace astra::workloads {

/// By how many mean delays the longest of `count` exponential ones is expected to pass the mean:
/// 1/2 + 1/3 + ... + 1/count.
[[nodiscard]] inline double excess_of_longest(std::uint32_t count) {
  constexpr std::uint32_t kMostSummed = 16;
  if (count > kMostSummed) return std::log(count + 0.5) + std::numbers::egamma - 1;
  double sum = 0;
  for (std::uint32_t place = 2; place <= count; ++place) sum += 1.0 / place;
  return sum;
}

/// The share by which a pass of the slowest of `ranks` is expected to outlast the mean.
[[nodiscard]] inline double jitter_share(const Stack& stack, const Npu& npu, std::uint32_t ranks) {
  return stack.jitter * npu.efficiency.jitter_scale * excess_of_longest(ranks);
}

}  // namespace astra::workloads
