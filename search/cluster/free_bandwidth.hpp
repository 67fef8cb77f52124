#pragma once

#include <optional>

#include "search/cluster/candidate.hpp"
#include "search/cluster/examine.hpp"

// Dimensions whose bandwidth may take any value. The solver of `optimize bandwidth` chooses it.

namespace astra::search::design {

/// Finds the goal's free dimensions in a design, and calls `open_bandwidths`. Refuses a name that
/// the design lacks, and a bandwidth that no limit or price would hold back.
void free_dimensions(Candidate& candidate, const Goal& goal);

/// Gives each free dimension all that the limits could pay for. With one free dimension and an
/// objective of time, that is the answer. Otherwise the design becomes open.
void open_bandwidths(Candidate& candidate, const Goal& goal);

/// Chooses the bandwidths and the plans of an open design. Returns the work that this took.
double choose_bandwidths(Candidate& candidate, const Goal& goal, const ExamineOptions& options);

/// Removes from a simulated design the free bandwidth that gains it almost no time. Returns the
/// work that this took.
double trim_bandwidths(Candidate& candidate, const Goal& goal, const ExamineOptions& options);

/// A copy of the design whose free bandwidths are multiplied by `factor`.
[[nodiscard]] Candidate scaled_variant(const Candidate& candidate, const Goal& goal, double factor);

}  // namespace astra::search::design
