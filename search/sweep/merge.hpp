#pragma once

#include <span>
#include <string>
#include <vector>

#include "search/sweep/table.hpp"

// Joining the tables of a study's parts.

namespace astra::search::sweep {

/// The files that end in ".csv", by name.
[[nodiscard]] std::vector<std::string> tables_in(const std::string& folder);

/// Reads all of each, and refuses damage, tables of different studies, and having no row at all.
[[nodiscard]] Heading common_heading(std::span<const std::string> paths);

/// Adds the rows that the table needs. Refuses another study, and other results for a point,
/// unless `rows_change`: the table then keeps its own.
void merge_into(Table& table, const std::string& path, bool rows_change = false);

/// "3, 7-9, 12", counted from 1, or nothing. It ends in "..." if there are many.
[[nodiscard]] std::string missing_points(const Table& table);

}  // namespace astra::search::sweep
