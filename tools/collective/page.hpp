#pragma once

#include <string_view>

#include "simulation/collective_timing.hpp"
#include "tools/html/html.hpp"

namespace astra {

/// Bandwidth and time against size, above the summary.
[[nodiscard]] Page collective_page(std::string_view summary, const CollectiveTimings& timings);

}  // namespace astra
