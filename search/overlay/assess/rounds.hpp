#pragma once

#include "backends/backend.hpp"
#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {

/// The seconds of a round in steady state, as the engine plays it. Unlike in the formula, models
/// share the access links and each core link of their routes. `formula` is the scheme's
/// `cycle_time`, which only decides how many rounds to play.
[[nodiscard]] double simulate_rounds(const DelayModel& model, const Scheme& scheme,
                                     const Cycle& formula, backends::Backend backend,
                                     std::uint64_t seed);

}  // namespace astra::search::overlay
