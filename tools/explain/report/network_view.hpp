#pragma once

#include "simulation/result.hpp"
#include "tools/html/html.hpp"

namespace astra::tools {

/// The network by load: a drawing if it is small, its tiers, and its busiest links. Its size does
/// not grow with a large network's. Needs `Details::links`.
[[nodiscard]] Html network_view(const simulation::Result& result);

}  // namespace astra::tools
