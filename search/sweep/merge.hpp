#pragma once

#include <span>
#include <string>
#include <vector>

#include "search/sweep/table.hpp"

// Joining the tables of a study's parts.

namespace astra::search::sweep {

/// The folder's files that end in ".csv", sorted by name.
[[nodiscard]] std::vector<std::string> tables_in(const std::string& folder);

/// The heading that these tables share. It reads each in full, and refuses damage, tables of
/// different studies, and tables that have no row between them.
[[nodiscard]] Heading common_heading(std::span<const std::string> paths);

/// Adds the rows at `path` that the table lacks. Refuses another study. It also refuses different
/// results for one point, unless `rows_change`, in which case the table keeps its own.
void merge_into(Table& table, const std::string& path, bool rows_change = false);

/// The points without a row, counted from 1, as in "3, 7-9, 12". A long list ends in "...".
[[nodiscard]] std::string missing_points(const Table& table);

}  // namespace astra::search::sweep
