#pragma once

#include <string>

#include "search/sweep/outcome.hpp"
#include "search/sweep/request.hpp"

// The two things that a sweep does: running points and merging parts. Each writes the table, and
// returns what it then holds.

namespace astra::search::sweep {

/// Refuses flags that are missing or at odds.
void check_request(const Request& request);

/// Runs the points that the table lacks, here or on Slurm.
[[nodiscard]] Outcome run_study(const Request& request, const simulation::Arguments& arguments,
                                const Subject& subject, Warnings& warnings);
/// Joins the tables that --merge names into the request's table.
[[nodiscard]] Outcome merge_parts(const Request& request, const simulation::Arguments& arguments,
                                  Warnings& warnings);

/// Why the sweep has failed, with a hint; or nothing.
[[nodiscard]] std::string failure_of(const Outcome& outcome);

}  // namespace astra::search::sweep
