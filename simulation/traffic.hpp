#pragma once

#include <memory>
#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/result.hpp"

namespace astra::simulation {

/// A point-to-point transfer that depends on no other.
struct Flow {
  NpuId src{};
  NpuId dst{};
  Bytes size;
  Time start{};
  /// Vertices on a shortest path that the flow's data, and its acknowledgements, must cross.
  std::uint32_t via = kNone;
  std::uint32_t ack_via = kNone;
};

struct TrafficResult {
  std::vector<Time> finishes;  ///< When each flow's last byte arrives.
  std::vector<AxisUse> axes;
  double sent_bytes = 0;
  std::uint32_t incast = 0;  ///< The most NPUs that were sending to one at a time.
  /// Null unless the backend counts. A flow's traffic class is its receiver.
  std::shared_ptr<const backends::NetworkCounters> counters;
};

/// Times independent flows between NPUs of `topology`, which is the settings' network. If a flow
/// has a `via`, the settings must not pool parallel links.
[[nodiscard]] TrafficResult time_flows(const Settings& settings,
                                       const topologies::Topology& topology,
                                       std::span<const Flow> flows,
                                       const OnProgress& progress = no_progress);

}  // namespace astra::simulation
