#include "validation/peers/cells.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/io/word_lines.hpp"

namespace astra::validation {

std::vector<Field> words_in(const Field& cell) {
  std::vector<Field> words;
  for (WordLines lines{cell.text, ""}; lines.next();) {
    for (const std::string_view word : lines.words()) {
      words.push_back({.text = word, .name = cell.name, .where = cell.where});
    }
  }
  return words;
}

std::vector<std::uint32_t> numbers_in(const Field& cell, std::uint32_t count) {
  const auto number = [&](std::string_view text, std::uint32_t least, std::uint32_t most) {
    return static_cast<std::uint32_t>(
        parse_integer({.text = text, .name = cell.name, .where = cell.where}, least, most));
  };
  std::vector<std::uint32_t> numbers;
  for (const Field& word : words_in(cell)) {
    const std::string_view range = word.text.substr(0, word.text.find(':'));
    const std::size_t dots = range.find("..");
    const std::uint32_t first = number(range.substr(0, dots), 0, count - 1);
    const std::uint32_t last =
        dots == std::string_view::npos ? first : number(range.substr(dots + 2), first, count - 1);
    const std::uint32_t stride =
        range == word.text ? 1 : number(word.text.substr(range.size() + 1), 1, count);
    for (std::uint32_t next = first; next <= last; next += stride) numbers.push_back(next);
  }
  if (numbers.empty()) cell.refuse("is empty", "give a number, or a range such as 0..7");
  std::vector<std::uint32_t> sorted = numbers;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) {
    cell.refuse("has a number twice", "give ranges that do not overlap");
  }
  return numbers;
}

std::vector<CsvRow> rows_named(const CsvTable& table, std::string_view column, const Field& name) {
  const std::size_t position = table.column(column);
  std::vector<CsvRow> rows;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (table.field(row, position).text == name.text) rows.push_back({table, row});
  }
  if (rows.empty()) {
    name.refuse("is described nowhere",
                fmt::format("add rows with this {} to the table that has that column", column));
  }
  return rows;
}

Time parse_recorded_time(const Field& cell) {
  const Time time = parse_time_in(cell, 1ns);
  if (time == Time{}) cell.refuse("is zero", "give the time that was recorded, or remove the row");
  return time;
}

}  // namespace astra::validation
