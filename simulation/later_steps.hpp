#pragma once

#include "simulation/settings/settings.hpp"

// A timed fault happens once, in the step that is simulated. Whatever counts many steps must not
// charge it to each of them.

namespace astra::simulation {

[[nodiscard]] bool has_timed_faults(const Settings& settings);

/// The settings of the steps after the simulated one. A fault that ends is over by then, and one
/// that never ends holds throughout.
[[nodiscard]] Settings for_later_steps(Settings settings);

}  // namespace astra::simulation
