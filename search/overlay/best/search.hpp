#pragma once

#include <vector>

#include "astra_core/effort.hpp"
#include "search/overlay/delays.hpp"

namespace astra::search::overlay {

/// Searches for fast overlays in several independent runs. Returns them by cycle time and without
/// repeats. The `known` overlays are included, so the first is no slower than any of those.
[[nodiscard]] std::vector<Overlay> search_overlays(const DelayModel& model,
                                                   std::vector<Overlay> known,
                                                   const SearchOptions& options);

}  // namespace astra::search::overlay
