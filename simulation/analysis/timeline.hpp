#pragma once

#include "simulation/analysis/playback.hpp"

namespace astra::simulation {

/// Plays the run again, now that it is known which ranks are worth showing, and records only them.
[[nodiscard]] Timeline make_timeline(const Settings& settings, const Playback& playback,
                                     const JobResult& job, const Details& details,
                                     const OnProgress& progress);

}  // namespace astra::simulation
