#pragma once

#include <span>

#include "collectives/patterns.hpp"
#include "topologies/topology.hpp"

namespace astra {

/// What a pattern costs alone on a line of NPUs. It ranks the choices; the engine gives the time.
struct Estimate {
  double fixed = 0;     ///< Seconds.
  double per_byte = 0;  ///< Seconds for each byte of the phase's buffer.
  double rounds = 0;

  /// With the buffer in segments that follow one another through the rounds.
  [[nodiscard]] double seconds(double size, double segments = 1) const {
    return (fixed + (per_byte * size / segments)) * (rounds + segments - 1) / rounds;
  }
  /// The count of segments at which that is least.
  [[nodiscard]] double best_segments(double size) const;
};

/// Each round takes its longest latency, plus the time of its busiest link and its reduction.
[[nodiscard]] Estimate estimate(const Topology& topology, std::span<const NpuId> line,
                                CollectiveKind kind, Algorithm algorithm,
                                const CollectivePolicy& policy);

}  // namespace astra
