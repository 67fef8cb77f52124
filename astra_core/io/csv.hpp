#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/quantity.hpp"

namespace astra {

/// A table with a header. Commas, semicolons or tabs separate; blank rows, stray spaces, letter
/// case in the header and title lines above it are ignored.
class CsvTable {
 public:
  /// The header is the first row that has all the `required` columns. Others are allowed, but not
  /// one that looks like a misspelling of an absent `optional` one.
  CsvTable(std::string_view text, std::string file, std::span<const std::string_view> required,
           std::span<const std::string_view> optional = {});

  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] std::size_t row_count() const { return rows_.size(); }
  /// The position of a required column.
  [[nodiscard]] std::size_t column(std::string_view name) const;
  /// The position of a column that may be absent.
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const;
  /// A cell, which is empty where the row is shorter than the header. Its text lives as long as the
  /// table.
  [[nodiscard]] Field field(std::size_t row, std::size_t column) const;

 private:
  struct Row {
    std::uint32_t line;
    std::uint32_t first_cell;
    std::uint32_t cell_count;
  };

  std::string file_;
  std::int64_t header_line_ = 0;
  std::vector<std::string> header_;
  std::vector<Row> rows_;
  std::string cells_;                          ///< The text of every cell, row by row.
  std::vector<std::uint32_t> cell_starts_{0};  ///< In `cells_`; one more than there are cells.
};

/// A row's cells by the names of their columns.
struct CsvRow {
  const CsvTable& table;
  std::size_t index = 0;

  /// The cell; empty if the table has no such column.
  [[nodiscard]] Field operator[](std::string_view name) const;
};

/// The cells of one row of a table that is too large to hold, without the empty ones at its end.
/// Nothing if a quote is not closed.
[[nodiscard]] std::optional<std::vector<std::string>> split_csv_row(std::string_view row,
                                                                    char separator);

/// A user's text as a cell: quoted where needed, and never a formula to a spreadsheet.
[[nodiscard]] std::string csv_cell(std::string_view text);
/// A time as a cell in nanoseconds, exact to the picosecond.
[[nodiscard]] std::string csv_time(Time time);

}  // namespace astra
