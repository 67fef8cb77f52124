#pragma once

#include <cstdint>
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
  /// The header is the first row that has all the `required` columns.
  CsvTable(std::string_view text, std::string file, std::span<const std::string_view> required);

  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] std::size_t row_count() const { return lines_.size(); }
  /// The position of a required column.
  [[nodiscard]] std::size_t column(std::string_view name) const;
  [[nodiscard]] Field field(std::size_t row, std::size_t column) const;

 private:
  std::string file_;
  std::vector<std::string> header_;
  std::vector<std::string> cells_;  ///< Row by row.
  std::vector<std::int64_t> lines_;
};

/// A user's text as a cell: quoted where needed, and never a formula to a spreadsheet.
[[nodiscard]] std::string csv_cell(std::string_view text);

}  // namespace astra
