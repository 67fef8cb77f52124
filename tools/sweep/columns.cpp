#include "tools/sweep/columns.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "astra_core/names.hpp"

namespace astra::tools::sweep {

using search::sweep::Heading;

namespace {

constexpr auto kAbbreviations =
    std::to_array<std::string_view>({"TP", "CP", "PP", "DP", "EP", "VPP", "ZeRO", "MFU"});

const FactUnit& unit_of_column(std::string_view column) {
  const FactUnit* named =
      column == "mfu" || column.starts_with("goodput.") ? &unit::share : unit_of_key(column);
  return named != nullptr ? *named : unit::number;
}

}  // namespace

std::string short_name(std::string_view name) {
  constexpr std::string_view kBeforeDimension = "cluster.network.";
  return std::string{name.substr(name.starts_with(kBeforeDimension) ? kBeforeDimension.size() : 0)};
}

std::string column_label(std::string_view column) {
  for (const std::string_view abbreviation : kAbbreviations) {
    if (same_name(column, abbreviation)) return std::string{abbreviation};
  }
  std::string label{unit_of_key(column) != nullptr ? column.substr(0, column.rfind('_')) : column};
  std::ranges::replace_if(label, [](char c) { return c == '_' || c == '.'; }, ' ');
  return label;
}

std::string format_result(std::string_view column, double value) {
  return unit_of_column(column).format(value);
}

std::string describe_point(const Heading& heading, const std::vector<std::string>& values) {
  std::string text;
  for (std::size_t at = 0; at < values.size(); ++at) {
    text += fmt::format("{}{}={}", at == 0 ? "" : ", ", short_name(heading.varied[at]), values[at]);
  }
  return text;
}

Facts point_facts(const Heading& heading, std::uint64_t point,
                  const std::vector<std::string>& values) {
  Facts facts{{"point", "point", point + 1, unit::index}};
  for (std::size_t at = 0; at < values.size(); ++at) {
    facts.emplace_back(heading.varied[at], short_name(heading.varied[at]),
                       Datum::read(values[at]).shown_as(values[at]));
  }
  return facts;
}

Facts row_facts(const search::sweep::Layout& layout, const search::sweep::Row& row) {
  Facts facts = point_facts(layout.heading, row.point, row.values);
  for (const std::string& column : layout.results) {
    if (row.text(column).empty()) continue;
    const Datum value = Datum::read(row.results.at(column));
    facts.emplace_back(column, column_label(column),
                       value.is_number() ? Datum(value, unit_of_column(column)) : value);
  }
  // The items of a list have a column each in the table, and share a cell here.
  std::vector<double> rates;
  while (const auto rate = row.number(fmt::format("bandwidths_GBps.{}", rates.size() + 1))) {
    rates.push_back(*rate);
  }
  return facts + Facts{{"bandwidths", rates, unit::rate}};
}

std::vector<std::string> headline_columns(const Heading& heading, std::string_view goal) {
  std::vector<std::string> columns{"point"};
  columns.insert(columns.end(), heading.varied.begin(), heading.varied.end());
  columns.emplace_back(goal);
  for (const std::string_view column :
       {"time_ns", "goodput.mean", "tp", "cp=1", "pp", "dp", "ep=1", "vpp=1", "recompute=none",
        "zero", "bandwidths", "design", "mfu", "busbw_GBps", "peak_memory_bytes", "cost_dollars"}) {
    if (std::ranges::count(columns, column.substr(0, column.find('='))) == 0) {
      columns.emplace_back(column);
    }
  }
  return columns;
}

}  // namespace astra::tools::sweep
