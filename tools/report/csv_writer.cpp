#include <map>
#include <vector>

#include <fmt/format.h>

#include "astra_core/io/csv.hpp"
#include "tools/report/writers.hpp"
#include "tools/text/printable.hpp"

namespace astra {
namespace {

/// Rows need not have the same keys. Columns come in the order in which they are first met.
class CsvGrid {
 public:
  void add_row(const Json& row) {
    rows_.emplace_back();
    for (const auto& [key, value] : row.items()) add_cells(key, value);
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
  /// A list of numbers has a column for each. Other lists are tables of their own.
  void add_cells(const std::string& name, const Json& value) {
    if (value.is_object()) {
      for (const auto& [key, inner] : value.items())
        add_cells(fmt::format("{}.{}", name, key), inner);
    } else if (value.is_array()) {
      for (std::size_t at = 0; at < value.size() && value[at].is_number(); ++at)
        add_cells(fmt::format("{}.{}", name, at + 1), value[at]);
    } else if (value.is_string()) {
      cell(name) = csv_cell(printable(value.get_ref<const std::string&>()));
    } else if (!value.is_binary()) {
      cell(name) = value.is_null() ? "" : value.dump();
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
  const auto table = report.data.find(std::string{report.main_table});
  if (table == report.data.end()) {
    grid.add_row(report.data);
  } else {
    for (const Json& row : *table) grid.add_row(row);
  }
  return grid.text();
}

}  // namespace astra
