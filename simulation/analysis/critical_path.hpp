#pragma once

#include <vector>

#include "simulation/analysis/playback.hpp"

namespace astra::simulation {

/// A stretch of the critical path, spent in one task; or several, in rounds of a loop.
struct Segment {
  TaskId id;
  Time length{};
  Time late{};  ///< Of that, what a slow NPU added, or others spent waiting for this rank.
  std::int64_t runs = 1;
};

/// From the end of the rank's last task back to time 0, without a gap. Where a task waited for
/// another rank, the path goes on at the rank that it waited for.
[[nodiscard]] std::vector<Segment> walk_critical_path(const Playback& playback, std::uint32_t rank);

[[nodiscard]] CriticalPath sum_critical_path(const Playback& playback, Traffic& traffic,
                                             std::span<const Segment> path);

}  // namespace astra::simulation
