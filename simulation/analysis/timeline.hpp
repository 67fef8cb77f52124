#pragma once

#include "simulation/analysis/critical_path.hpp"

namespace astra {

[[nodiscard]] Timeline make_timeline(const Playback& playback, Traffic& traffic,
                                     std::span<const Segment> path, const JobResult& job,
                                     const Details& details);

}  // namespace astra
