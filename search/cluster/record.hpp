#pragma once

#include <span>
#include <string>

#include "search/cluster/field.hpp"
#include "search/sweep/table.hpp"

// What a search has learnt, as the rows of a sweep's table. A search that takes them up goes on
// from there. They are bounds and times, which hold whatever the limits and the objective are.

namespace astra::search::design {

[[nodiscard]] sweep::Row row_of(const Candidate& candidate);

/// Adds to a design what a row knows of it. Throws an InputError for a cell that makes no sense.
void take_up(Candidate& candidate, const sweep::Row& row, const std::string& path);

/// Takes up all the rows of a table that is not being written. Refuses another search's.
void take_up_table(Candidates& field, const sweep::Heading& heading, const std::string& path);

/// The keys in which a plan differs from the one that was asked for, each as "tp=4".
[[nodiscard]] std::vector<std::string> plan_choices(const Load& load);

}  // namespace astra::search::design
