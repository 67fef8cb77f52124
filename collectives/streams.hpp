#pragma once

#include <cstdint>
#include <vector>

#include "topologies/topology.hpp"

namespace astra::collectives {

/// A collective that passes its data on in small slices, so that all of its streams run at once.
/// Weights are shares of one member's buffer.
struct SlicedStreams {
  struct Routed {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    double weight = 0;
  };
  struct Pinned {
    topologies::Route path;
    double weight = 0;
  };

  std::vector<Routed> routed;  ///< Streams between members, on the network's own routes.
  std::vector<Pinned> pinned;  ///< Streams on links that the schedule names.
  /// The weight of the pinned streams that a member sends, and not a switch.
  double pinned_sent = 0;
};

}  // namespace astra::collectives
