#pragma once

#include <span>

#include "simulation/lowering/lower.hpp"

namespace astra::simulation {

/// Plays the only collective of `job` message by message, and gives each message a span on its
/// sender, from when it sets off until it arrives. `ranks` are those to show, or empty for all.
[[nodiscard]] Timeline message_timeline(Settings settings, const topologies::Topology& topology,
                                        const PlacedJob& job, std::span<const Rank> ranks);

}  // namespace astra::simulation
