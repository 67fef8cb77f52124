#pragma once

#include "simulation/result.hpp"
#include "tools/html/html.hpp"

namespace astra {

/// The timeline that assets/timeline.js draws. Needs `Details::timeline`.
[[nodiscard]] Html timeline_view(const Result& result);

}  // namespace astra
