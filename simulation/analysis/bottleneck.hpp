#pragma once

#include "simulation/analysis/critical_path.hpp"

namespace astra::simulation {

/// Names what limits the step: the largest part of the critical path other than compute, if that is
/// a tenth of the step or more, and otherwise compute.
[[nodiscard]] Bottleneck find_bottleneck(const Playback& playback, Traffic& traffic,
                                         std::span<const Segment> path, const CriticalPath& sums,
                                         Time step);

}  // namespace astra::simulation
