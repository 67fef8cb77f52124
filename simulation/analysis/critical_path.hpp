#pragma once

#include <vector>

#include "simulation/analysis/playback.hpp"

namespace astra::simulation {

/// A stretch of the critical path, spent in one task, or in several runs of a task in a loop.
struct Segment {
  TaskId id;
  Time length{};
  /// The part of `length` that a slow NPU added, or that others spent waiting for this rank.
  Time late{};
  std::int64_t runs = 1;
};

/// The critical path, from the end of the rank's last task back to time 0, without a gap. Where a
/// task waited for another rank, the path goes on at that rank.
[[nodiscard]] std::vector<Segment> walk_critical_path(const Playback& playback, std::uint32_t rank);

/// Adds up a path's time by cause.
[[nodiscard]] CriticalPath sum_critical_path(const Playback& playback, Traffic& traffic,
                                             std::span<const Segment> path);

}  // namespace astra::simulation
