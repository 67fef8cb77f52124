#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulation/lowering/lower.hpp"

// Whether a run needs all its ranks lowered, or only one slice of a job that repeats.

namespace astra::simulation {

enum class Slicing : std::uint8_t {
  whole,  ///< Every rank is lowered.
  alike,  ///< All ranks have one speed, so the slice is as thin as the job's shifts allow.
  gangs,  ///< The ranks' speeds are spread, and the slice has one member of each gang.
};

/// The least lowering that may serve a run with these speeds, which are by NPU. Details that list
/// links, collectives or ranks need the whole.
[[nodiscard]] Slicing slicing_for(const Settings& settings, std::span<const PlacedJob> jobs,
                                  std::span<const double> speeds, const Details* details);

/// The shifts to lower the jobs with. None, if the jobs or the settings allow no such slice.
[[nodiscard]] std::vector<Shift> shifts_for(Slicing slicing, const Settings& settings,
                                            const topologies::Topology& topology,
                                            std::span<const PlacedJob> jobs);

/// Whether what was lowered with those shifts can be played. If not, the whole must be lowered.
[[nodiscard]] bool can_play(Slicing slicing, const Lowered& lowered);

}  // namespace astra::simulation
