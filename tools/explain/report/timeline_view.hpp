#pragma once

#include "simulation/result.hpp"
#include "tools/html/html.hpp"

namespace astra::tools {

/// The timeline that assets/timeline.js draws. Needs `Details::timeline`.
[[nodiscard]] Html timeline_view(const simulation::Result& result);

}  // namespace astra::tools
