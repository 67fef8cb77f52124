#pragma once

#include "search/sweep/slices.hpp"
#include "tools/html/html.hpp"

// The charts of a sweep's report. Each function gives panels, or nothing if it has nothing to show.

namespace astra::tools::sweep {

/// The goal against each factor: lines if its values are amounts, and bars if they are names.
[[nodiscard]] Html factor_charts(const search::sweep::Digest& digest,
                                 const search::sweep::Slices& slices);
/// The goal over each pair of factors.
[[nodiscard]] Html heat_maps(const search::sweep::Digest& digest,
                             const search::sweep::Slices& slices);
/// Time against cost, with the Pareto front.
[[nodiscard]] Html cost_chart(const search::sweep::Digest& digest,
                              const search::sweep::Slices& slices);

}  // namespace astra::tools::sweep
