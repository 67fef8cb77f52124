#pragma once

#include <vector>

#include "astra_core/effort.hpp"
#include "search/overlay/delays.hpp"

namespace astra::search::overlay {

/// Fast overlays from independent runs, in the order of their cycle times and without repeats.
/// Those `known` are among them, so the first is no slower than any of those.
[[nodiscard]] std::vector<Overlay> search_overlays(const DelayModel& model,
                                                   std::vector<Overlay> known,
                                                   const SearchOptions& options);

}  // namespace astra::search::overlay
