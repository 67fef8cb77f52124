#pragma once

#include <optional>

#include "search/cluster/candidate.hpp"
#include "search/cluster/examine.hpp"

// Dimensions whose bandwidth may take any value. The solver of `optimize bandwidth` chooses it.

namespace astra::search::design {

/// Finds the goal's free dimensions in a design, and opens it. Refuses a name that it lacks, and a
/// bandwidth that nothing would hold back.
void free_dimensions(Candidate& candidate, const Goal& goal);

/// Gives each free dimension all that the limits could pay for. If there is one, and only time
/// counts, that is the answer; otherwise the design is open.
void open_bandwidths(Candidate& candidate, const Goal& goal);

/// Chooses the bandwidths and the plans of an open design. Gives the work that it took.
double choose_bandwidths(Candidate& candidate, const Goal& goal, const Inquiry& inquiry);

/// Takes from a design that has been simulated the free bandwidth that gains it next to nothing.
/// Gives the work.
double trim_bandwidths(Candidate& candidate, const Goal& goal, const Inquiry& inquiry);

/// A copy whose free bandwidths are multiplied by `factor`.
[[nodiscard]] Candidate scaled_variant(const Candidate& candidate, const Goal& goal, double factor);

}  // namespace astra::search::design
