#include <map>
#include <vector>

#include <fmt/format.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/printable.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {
namespace {

/// Turns rows of facts into CSV. Rows need not have the same keys, and columns come in order of
/// first appearance.
class CsvGrid {
 public:
  void add_row(std::span<const Fact> row) {
    rows_.emplace_back();
    add_members("", row);
  }

  [[nodiscard]] std::string text() const {
    std::string text = fmt::format("{}\n", fmt::join(header_, ","));
    for (std::vector<std::string> row : rows_) {
      row.resize(header_.size());
      text += fmt::format("{}\n", fmt::join(row, ","));
    }
    return text;
  }

 private:
  void add_members(const std::string& prefix, std::span<const Fact> facts) {
    for (const Fact& fact : facts) {
      if (fact.is_data()) add_cells(prefix + fact.key, fact.value);
    }
  }

  /// A list of numbers gets a column for each item. Any other list is a table of its own, and is
  /// omitted.
  void add_cells(const std::string& name, const Datum& value) {
    add_members(name + '.', value.members());
    const std::span<const Datum> items = value.items();
    for (std::size_t at = 0; at < items.size() && items[at].is_number(); ++at) {
      add_cells(fmt::format("{}.{}", name, at + 1), items[at]);
    }
    if (value.kind() == Datum::Kind::text) {
      cell(name) = csv_cell(printable(value.text()));
    } else if (value.kind() < Datum::Kind::text) {
      const std::string plain = value.for_programs();
      cell(name) = plain == "null" ? "" : plain;
    }
  }

  std::string& cell(const std::string& name) {
    const auto [column, is_new] = columns_.try_emplace(name, header_.size());
    if (is_new) header_.push_back(csv_cell(printable(name)));
    rows_.back().resize(header_.size());
    return rows_.back()[column->second];
  }

  std::map<std::string, std::size_t> columns_;
  std::vector<std::string> header_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace

std::string report_csv(const Report& report) {
  CsvGrid grid;
  const Fact* table = find_fact(report.facts, report.main_table);
  if (report.main_table.empty() || table == nullptr) {
    grid.add_row(report.facts);
  } else {
    for (const Datum& row : table->value.items()) grid.add_row(row.members());
  }
  return grid.text();
}

}  // namespace astra::tools
