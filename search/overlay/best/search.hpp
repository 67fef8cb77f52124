#pragma once

#include <vector>

#include "astra_core/effort.hpp"
#include "astra_core/parallel.hpp"
#include "search/overlay/delays.hpp"

namespace astra::overlay {

struct SearchOptions {
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
  unsigned threads = 1;  ///< It changes no result.
  OnProgress progress = no_progress;
};

/// Fast overlays from independent runs, in the order of their cycle times and without repeats.
/// Those `known` are among them, so the first is no slower than any of those.
[[nodiscard]] std::vector<Overlay> search_overlays(const DelayModel& model,
                                                   std::vector<Overlay> known,
                                                   const SearchOptions& options);

}  // namespace astra::overlay
