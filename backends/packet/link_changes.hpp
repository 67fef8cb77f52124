#pragma once

#include <cstdint>
#include <vector>

#include "backends/packet/plane/data_plane.hpp"

namespace astra::backends {

/// Slows, stops and restores ports at the times that the port graph gives.
///
/// A port that is down holds its packets until it is back. Once switches learn of it, they keep
/// to those of their next hops that still lead to the destination, if they have any.
class LinkChanges {
 public:
  /// Schedules an event for each change.
  explicit LinkChanges(DataPlane& plane);
  void apply(std::uint32_t change);

 private:
  DataPlane& plane_;
  std::vector<bool> is_avoided_;  ///< By port.
};

}  // namespace astra::backends
