#pragma once

#include "simulation/analysis/critical_path.hpp"

namespace astra::simulation {

/// The largest part of the critical path other than compute, if it is a tenth of the step or more,
/// and otherwise compute.
[[nodiscard]] Bottleneck find_bottleneck(const Playback& playback, Traffic& traffic,
                                         std::span<const Segment> path, const CriticalPath& sums,
                                         Time step);

}  // namespace astra::simulation
