#include "search/sweep/merge.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

namespace astra::search::sweep {

std::vector<std::string> tables_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator{folder, unreadable}) {
    if (entry.path().extension() == ".csv") paths.push_back(entry.path().string());
  }
  std::ranges::sort(paths);
  return paths;
}

Heading common_heading(std::span<const std::string> paths) {
  Heading common;
  std::string first;
  for (const std::string& path : paths) {
    RowReader reader{path};
    while (reader.next()) {
    }
    const Heading& heading = reader.layout().heading;
    if (heading.study.empty()) continue;
    if (first.empty()) std::tie(first, common) = std::tie(path, heading);
    if (heading == common) continue;
    throw InputError{
        {path},
        fmt::format("beside {}, this part is {}", first, heading.difference_from(common)),
        "run every part with the same program, flags and files"};
  }
  if (first.empty()) {
    throw InputError{{"--merge"}, "the tables have no rows", "run the parts first"};
  }
  return common;
}

void merge_into(Table& table, const std::string& path, bool rows_change) {
  RowReader reader{path};
  while (const std::optional<Row> row = reader.next()) {
    if (reader.layout().heading != table.heading()) {
      throw TableError{
          {path},
          fmt::format("this part is {}", reader.layout().heading.difference_from(table.heading())),
          "give --output another name, or add --force to discard the part"};
    }
    if (!table.is_done(row->point)) {
      table.add(*row);
    } else if (!rows_change && row->status != kOutOfMemory && table.row(row->point) != row) {
      throw TableError{
          {path},
          fmt::format("point {} has other results than it has elsewhere", row->point + 1),
          "one of the tables was edited; delete that row from it"};
    }
  }
}

std::string missing_points(const Table& table) {
  constexpr int kMostRuns = 12;
  const std::uint64_t points = table.heading().points;
  std::string text;
  int runs = 0;
  for (std::uint64_t point = 0; point < points; ++point) {
    if (table.is_done(point)) continue;
    if (++runs > kMostRuns) return text + ", ...";
    const std::uint64_t first = point;
    while (point + 1 < points && !table.is_done(point + 1)) ++point;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", first + 1);
    if (point > first) text += fmt::format("-{}", point + 1);
  }
  return text;
}

}  // namespace astra::search::sweep
