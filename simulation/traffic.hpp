#pragma once

#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/result.hpp"

namespace astra {

struct Flow {
  NpuId src{};
  NpuId dst{};
  Bytes size;
  Time start{};
};

struct TrafficResult {
  std::vector<Time> finishes;  ///< When each flow's last byte arrives.
  std::vector<AxisUse> axes;
};

/// Times independent point-to-point flows, whose ends are NPUs of `topology`, the settings' own.
[[nodiscard]] TrafficResult time_flows(const Settings& settings, const Topology& topology,
                                       std::span<const Flow> flows,
                                       const OnProgress& progress = no_progress);

}  // namespace astra
