#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"

namespace astra {

/// A value that holds from a time on, until the next of its list.
template <typename Held>
struct Since {
  Time time{};
  Held value{};
  friend bool operator==(const Since&, const Since&) = default;
};

/// The value that holds at `now`. Before the first change, that is `usual`.
template <typename Held>
[[nodiscard]] Held value_at(const std::vector<Since<Held>>& changes, Time now, Held usual) {
  const auto next = std::ranges::upper_bound(changes, now, {}, &Since<Held>::time);
  return next == changes.begin() ? usual : std::prev(next)->value;
}

/// How a fabric changes during a run. Each list is in order of time.
struct FabricChanges {
  /// A capacity of zero stops every transfer that loads the resource.
  std::map<ResourceId, std::vector<Since<Bandwidth>>> capacities;
  /// The footprint that a transfer takes in place of its own. Equal paths are listed one by one.
  std::map<FootprintId, std::vector<Since<FootprintId>>> routes;

  [[nodiscard]] bool empty() const { return capacities.empty() && routes.empty(); }
  /// Whether a transfer on the footprint may ever feel a change.
  [[nodiscard]] bool touch(const Fabric& fabric, FootprintId footprint) const {
    return !empty() && (routes.contains(footprint) ||
                        std::ranges::any_of(fabric.loads(footprint), [&](const Load& load) {
                          return capacities.contains(load.resource);
                        }));
  }
};

/// Bytes of a footprint's transfers that left one of its paths for another.
struct DetouredBytes {
  FootprintId footprint{};
  FootprintId from{};
  FootprintId to{};
  double bytes = 0;
};

}  // namespace astra
