#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/packet/plane/data_plane.hpp"

namespace astra::backends {

/// The memory of switches that lose nothing. A packet is charged to the input that it came by: to
/// that input's reserve, then to a pool that all inputs share, and last to the input's headroom.
/// The headroom holds what is still on its way after a pause. An input is named by the port that
/// feeds it.
class SharedBuffers {
 public:
  /// Refuses a buffer that is too small for its switch's headroom.
  explicit SharedBuffers(const DataPlane& plane);

  /// Charges a packet to its input, and says whether that must now be paused.
  [[nodiscard]] bool admit(std::uint32_t port, std::int64_t size) {
    Input& input = inputs_[port];
    std::int64_t& free = free_[input.vertex];
    if (input.held + size - kReserve > limit(input)) {
      input.in_headroom += size;
    } else {
      free += input.in_pool();
      input.held += size;
      free -= input.in_pool();
    }
    if (input.is_paused || (input.in_headroom == 0 && input.in_pool() < limit(input))) return false;
    return input.is_paused = true;
  }

  /// Frees a packet's bytes, and says whether its input may now resume.
  [[nodiscard]] bool release(std::uint32_t port, std::int64_t size) {
    constexpr std::int64_t kHysteresis = 3072;
    Input& input = inputs_[port];
    std::int64_t& free = free_[input.vertex];
    const std::int64_t from_headroom = std::min(input.in_headroom, size);
    input.in_headroom -= from_headroom;
    free += input.in_pool();
    input.held -= size - from_headroom;
    free -= input.in_pool();
    if (!input.is_paused || input.in_headroom > 0 ||
        (input.in_pool() > 0 && input.in_pool() + kHysteresis > limit(input))) {
      return false;
    }
    input.is_paused = false;
    return true;
  }

 private:
  static constexpr std::int64_t kReserve = 4096;

  struct Input {
    std::int64_t held = 0;  ///< Bytes in its reserve and in the pool.
    std::int64_t in_headroom = 0;
    std::uint32_t vertex = 0;
    std::uint8_t shift = 0;  ///< It may take the pool's free bytes, halved so many times.
    bool is_paused = false;

    [[nodiscard]] std::int64_t in_pool() const {
      return std::max<std::int64_t>(held - kReserve, 0);
    }
  };

  [[nodiscard]] std::int64_t limit(const Input& input) const {
    return free_[input.vertex] >> input.shift;
  }

  std::vector<Input> inputs_;       ///< By port.
  std::vector<std::int64_t> free_;  ///< By vertex: what is left of its pool.
};

}  // namespace astra::backends
