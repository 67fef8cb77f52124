#include "tools/report/grid.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "astra_core/quantity.hpp"

namespace astra::tools {
namespace {

struct GridColumn {
  std::string label;
  std::string_view unit_heading;
  bool is_text = true;
  std::vector<std::string> cells;
};

/// The names of all the facts that fit in a cell, in order of first appearance.
std::vector<std::string> plain_columns(std::span<const Datum> rows) {
  std::vector<std::string> names;
  for (const Datum& row : rows) {
    for (const Fact& fact : row.members()) {
      const std::string& name = fact.key.empty() ? fact.label : fact.key;
      if (fact.value.kind() < Datum::Kind::list && std::ranges::count(names, name) == 0) {
        names.push_back(name);
      }
    }
  }
  return names;
}

/// The column of this name, or nothing if every cell is empty, null, or the value after the name's
/// "=".
std::optional<GridColumn> column_of(std::span<const Datum> rows, std::string_view name) {
  const auto equals = name.find('=');
  const std::string_view silent = equals == std::string_view::npos ? "" : name.substr(equals + 1);
  GridColumn column;
  bool tells = false;
  for (const Datum& row : rows) {
    const Fact* fact = find_fact(row.members(), name.substr(0, equals));
    const std::string& cell =
        column.cells.emplace_back(fact != nullptr ? fact->value.for_people() : "");
    if (cell.empty()) continue;
    tells = tells || (cell != silent && (cell != "-" || fact->value.kind() != Datum::Kind::null));
    if (column.label.empty()) column.label = fact->label;
    const FactUnit* const named = fact->value.unit();
    if (named != nullptr) column.unit_heading = named->heading;
    if (named != nullptr || fact->value.is_number()) column.is_text = false;
  }
  return tells ? std::optional{std::move(column)} : std::nullopt;
}

TableGrid side_by_side(std::span<const GridColumn> columns) {
  TableGrid grid{.header_rows = 1, .is_text = std::vector(columns.front().cells.size() + 1, false)};
  grid.is_text.front() = true;
  for (const GridColumn& column : columns) {
    std::vector<std::string>& row = grid.cells.emplace_back(column.cells);
    row.insert(row.begin(), capitalized(column.label));
  }
  return grid;
}

TableGrid one_under_another(std::span<const GridColumn> columns) {
  const bool has_labels =
      std::ranges::any_of(columns, [](const GridColumn& one) { return !one.label.empty(); });
  const bool has_units =
      std::ranges::any_of(columns, [](const GridColumn& one) { return !one.unit_heading.empty(); });
  TableGrid grid{.header_rows = (has_labels ? 1U : 0U) + (has_units ? 1U : 0U)};
  grid.cells.resize(grid.header_rows + columns.front().cells.size());
  for (const GridColumn& column : columns) {
    auto row = grid.cells.begin();
    const bool names_rows = grid.is_text.empty() && column.is_text;
    if (has_labels) (row++)->push_back(names_rows ? capitalized(column.label) : column.label);
    if (has_units) {
      (row++)->push_back(column.unit_heading.empty() ? ""
                                                     : fmt::format("({})", column.unit_heading));
    }
    for (const std::string& cell : column.cells) (row++)->push_back(cell);
    grid.is_text.push_back(column.is_text);
  }
  return grid;
}

}  // namespace

TableGrid lay_out(const Datum& table, const TableView& view, std::size_t most) {
  const std::span<const Datum> all = table.items();
  const std::span<const Datum> rows = all.first(std::min(all.size(), most));
  std::vector<GridColumn> columns;
  for (const std::string& name : view.columns.empty() ? plain_columns(rows) : view.columns) {
    if (auto column = column_of(rows, name)) columns.push_back(std::move(*column));
  }
  if (columns.empty()) return {};
  TableGrid grid = view.transposed ? side_by_side(columns) : one_under_another(columns);
  if (rows.size() < all.size()) {
    grid.rest = fmt::format("and {} more, which {} lists",
                            format_count(std::ssize(all) - std::ssize(rows)), view.lister);
  }
  return grid;
}

std::string capitalized(std::string_view label) {
  std::string text{label};
  if (!text.empty()) {
    text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  }
  return text;
}

}  // namespace astra::tools
