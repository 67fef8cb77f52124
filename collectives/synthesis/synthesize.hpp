#pragma once

#include <functional>

#include "collectives/synthesis/peers.hpp"
#include "collectives/synthesis/search/solve.hpp"
#include "collectives/synthesis/to_schedule.hpp"

namespace astra::collectives::synthesis {

/// The collective that a timetable is wanted for, and how to search.
struct Request {
  CollectiveKind kind = CollectiveKind::all_gather;  ///< One of `kKinds`.
  Bytes size;                     ///< The whole buffer on one member. Chunks are rounded up.
  std::uint32_t root = 0;         ///< The root, if it is a broadcast.
  std::uint32_t chunks_each = 0;  ///< The chunks of each member; 0 to have that chosen.
  /// The degree at which switches are unwound; 0 to have that chosen.
  std::uint32_t degree = 0;
  SearchOptions search;
  /// If given, a chunk count and a degree are chosen only where it accepts their timetable.
  std::function<bool(const Timetable&)> accepts;
};

struct Synthesized {
  Solution solution;
  ExplicitCollective collective;  ///< It has passed the verifier.
  Bytes chunk;
  std::uint32_t degree = 0;  ///< 0 if there was nothing to unwind.
};

/// Searches for the fastest timetable among the peers, and verifies it.
[[nodiscard]] Synthesized synthesize(const Peers& peers, const Request& request);

}  // namespace astra::collectives::synthesis
