#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "astra_core/units.hpp"

namespace astra::collectives {

/// What a library adds to the cost of the links as it runs a schedule. It passes data on in small
/// slices, so that all the schedule's phases are under way at once.
struct Transport {
  struct Hop {
    Time delay{};       ///< A delay that follows each message, as its route's latency does.
    double load = 1;    ///< The link's time that a byte takes: 1 over its efficiency.
    double merged = 1;  ///< The share of the messages' bytes that is left where a switch merges.
    friend auto operator<=>(const Hop&, const Hop&) = default;
  };

  std::shared_ptr<const std::vector<std::uint32_t>> node_of;  ///< The node of each member.
  Hop inside;                                                 ///< A hop within a node.
  Hop between;                                                ///< A hop between nodes.
  double wire = 1;  ///< The protocol's bytes for each of payload.
  Time launch{};    ///< A delay before a member's first message.

  /// The least time in which the NPUs can send it all, whatever the links allow.
  Time kernel_time{};
  Time link_time{};  ///< The time that nominal links need to carry it all.
  /// Where the schedule is one transfer: what its first slice takes beyond one route's latency.
  Time pipeline_delay{};
  friend auto operator<=>(const Transport&, const Transport&) = default;

  [[nodiscard]] const Hop& hop(std::uint32_t from, std::uint32_t to) const {
    return (*node_of)[from] == (*node_of)[to] ? inside : between;
  }
};

/// Multiplies a size, and rounds up so that no byte is lost.
[[nodiscard]] inline Bytes scaled_size(Bytes size, double factor) {
  if (factor == 1) return size;
  // Not for an excess that floating-point error explains.
  const double bytes = std::ceil(static_cast<double>(size.count) * factor * (1 - 1e-15));
  if (!(bytes < 0x1p63)) throw_size_overflow();
  return {static_cast<std::int64_t>(bytes)};
}

/// A rate as a `Bandwidth`. It is never zero, which would stand for no limit.
[[nodiscard]] inline Bandwidth rate_of(double bytes_per_second) {
  return {std::llround(std::clamp(bytes_per_second, 1.0, 0x1p61))};
}

}  // namespace astra::collectives
