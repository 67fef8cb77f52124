#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/report/report.hpp"

namespace astra::tools {

/// A table as people see it, in a terminal or on a page.
struct TableGrid {
  std::vector<std::vector<std::string>> cells;  ///< Empty if there is nothing to show.
  std::size_t header_rows = 0;                  ///< The labels, and perhaps the units below them.
  std::vector<bool> is_text;  ///< For each column, whether it is aligned to the left.
  std::string rest;           ///< "and 3 more, which --json lists", if rows were omitted.
};

/// Formats the columns of `table` that the view names, with at most `most` of its rows.
[[nodiscard]] TableGrid lay_out(const Datum& table, const TableView& view, std::size_t most);

/// "Step time" for "step time".
[[nodiscard]] std::string capitalized(std::string_view label);

}  // namespace astra::tools
