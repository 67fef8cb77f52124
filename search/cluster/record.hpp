#pragma once

#include <span>
#include <string>

#include "search/cluster/enumerate.hpp"
#include "search/sweep/table.hpp"

// What a search has learnt, as the rows of a sweep's table, from which another search can resume.
// The rows hold bounds and times, which are valid for any limits and objective.

namespace astra::search::design {

[[nodiscard]] sweep::Row row_of(const Candidate& candidate);

/// Adds to a design what a row knows of it. Throws an InputError for a cell that makes no sense.
void restore(Candidate& candidate, const sweep::Row& row, const std::string& path);

/// Restores every row of a table that is not being written. Refuses the table of another search.
void restore_table(Candidates& candidates, const sweep::Heading& heading, const std::string& path);

/// The keys in which a plan differs from the one that was asked for, each as "tp=4".
[[nodiscard]] std::vector<std::string> plan_choices(const Evaluation& evaluation);

}  // namespace astra::search::design
