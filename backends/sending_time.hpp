#pragma once

#include <algorithm>
#include <cmath>

#include "astra_core/units.hpp"

namespace astra::backends {

/// Rounds picoseconds up, but not for an excess that floating-point error explains, so that a time
/// which is whole on paper is whole here. Gives `Time::max()` for what is out of range.
[[nodiscard]] inline Time whole_picoseconds(double count) {
  const double trusted = std::max((count * (1 - 1e-15)) - 1e-3, 0.0);
  if (!(trusted < 0x1p63)) return Time::max();
  const auto whole = static_cast<Time::rep>(trusted);
  return Time{whole + (static_cast<double>(whole) < trusted ? 1 : 0)};
}

/// How long `weight` streams of `size` take on a resource that they have to themselves. For a whole
/// weight this is exact, and rounded as `Bytes / Bandwidth` is.
[[nodiscard]] inline Time sending_time(Bytes size, double weight, Bandwidth capacity) {
  if (weight == 1) return size / capacity;
  const double bytes = static_cast<double>(size.count) * weight;
  if (bytes == 0) return {};
  if (bytes < 0x1p62 && weight == std::floor(weight)) {
    return (size * static_cast<std::int64_t>(weight)) / capacity;
  }
  const Time time =
      whole_picoseconds(bytes * 1e12 / static_cast<double>(capacity.bytes_per_second));
  if (time == Time::max()) throw_time_overflow();
  return std::max(time, Time{1});
}

/// The least time that a transfer's rate cap allows.
[[nodiscard]] inline Time capped_time(Bytes size, Bandwidth rate_cap) {
  return rate_cap == Bandwidth{} ? Time{} : size / rate_cap;
}

}  // namespace astra::backends
