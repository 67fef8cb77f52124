#pragma once

#include "search/cluster/enumerate.hpp"

// The errors of a search that can have no answer. Each function throws one, or does nothing.

namespace astra::search::design {

/// Refuses a goal that needs a price or a power which the design's cluster does not give.
void require_figures(const Candidate& candidate, const Goal& goal);

/// Refuses to compare costs if only some designs have a price for their NPUs. The others would win.
void require_like_bills(const Candidates& candidates, const Goal& goal);

/// Says why no design is within the limits and able to run the workloads, if none is.
void require_a_design(const Candidates& candidates, const Goal& goal);

}  // namespace astra::search::design
