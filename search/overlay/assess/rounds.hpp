#pragma once

#include "backends/backend.hpp"
#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {

/// The time of a round in the long run when the engine plays the rounds, and so models share the
/// access links and each core link of their routes. `formula` is the scheme's `cycle_time`, which
/// only says how many rounds to play.
[[nodiscard]] double simulate_rounds(const DelayModel& model, const Scheme& scheme,
                                     const Cycle& formula, backends::Backend backend,
                                     std::uint64_t seed);

}  // namespace astra::search::overlay
