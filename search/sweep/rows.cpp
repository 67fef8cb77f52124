#include "search/sweep/rows.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/descriptor.hpp"
#include "astra_core/text.hpp"
#include "search/sweep/inputs.hpp"

namespace astra::search::sweep {
namespace {

constexpr std::string_view kStatusColumn = "status";
constexpr auto kClosingColumns = std::to_array<std::string_view>({"point", "points", "study"});
/// Results that come first. The others follow by name, and those with a dot last.
constexpr auto kLeadingResults = std::to_array<std::string_view>(
    {kTimeColumn, "lower_bound_ns", "mfu", "peak_memory_bytes", "fits_in_memory", "switches",
     "nics", "transceivers", kCostColumn});

auto column_rank(std::string_view name) {
  const bool is_remark = name == kReasonColumn || name == kWarningsColumn;
  return std::tuple{is_remark, std::ranges::find(kLeadingResults, name) - kLeadingResults.begin(),
                    name.find('.') != std::string_view::npos, name};
}

/// Appends a cell. Line ends become spaces, so that a row is always one line.
void append_cell(std::string& line, std::string_view text) {
  std::string cell{text};
  std::ranges::replace_if(cell, [](char c) { return c == '\n' || c == '\r' || c == '\0'; }, ' ');
  line.append(csv_cell(cell)).append(",");
}

/// Splits a line into cells, without the apostrophe that keeps a spreadsheet from taking "+rails"
/// for a formula.
std::optional<std::vector<std::string>> split_table_line(std::string_view line, char separator) {
  auto cells = split_csv_row(line, separator);
  if (!cells) return cells;
  for (std::string& cell : *cells) {
    if (cell.starts_with('\'') && csv_cell(cell.substr(1)) == csv_cell(cell)) cell.erase(0, 1);
  }
  return cells;
}

template <typename Number>
std::optional<Number> whole_cell_as(std::string_view cell) {
  Number number{};
  const char* const last = cell.data() + cell.size();
  const auto [end, error] = std::from_chars(cell.data(), last, number);
  return error == std::errc{} && end == last ? std::optional{number} : std::nullopt;
}

std::optional<Layout> parse_header(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  for (const char separator : {',', ';', '\t'}) {
    auto names = split_table_line(line, separator).value_or(std::vector<std::string>{});
    for (std::string& name : names) {
      if (is_standing_column(fold_case(name))) name = fold_case(name);
    }
    const auto status = std::ranges::find(names, kStatusColumn);
    const auto closing = std::ranges::search(names, kClosingColumns);
    if (closing.empty() || closing.end() != names.end() || status >= closing.begin()) continue;
    return Layout{.heading = {.varied = {names.begin(), status}},
                  .results = {status + 1, closing.begin()},
                  .separator = separator};
  }
  return std::nullopt;
}

}  // namespace

bool is_standing_column(std::string_view name) {
  return name == kStatusColumn || name == kTimeColumn || name == kReasonColumn ||
         name == kWarningsColumn ||
         std::ranges::find(kClosingColumns, name) != kClosingColumns.end();
}

bool Heading::has_columns_of(const Heading& other) const {
  return varied == other.varied || Layout{*this}.header_line() == Layout{other}.header_line();
}

std::string_view Heading::difference_from(const Heading& other) const {
  return !study.empty() && build_of(study) != build_of(other.study)
             ? "from another build of astra, whose models and presets may give other results"
             : "of another study, or an input has changed since it was begun";
}

std::string_view Row::text(std::string_view column) const {
  const auto found = results.find(column);
  return found == results.end() ? std::string_view{} : found->second;
}

std::optional<double> Row::number(std::string_view column) const {
  const auto number = whole_cell_as<double>(text(column));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

Layout Layout::widened(const Results& more) const {
  Layout wider{heading, results};
  for (const auto name : {kTimeColumn, kReasonColumn, kWarningsColumn}) {
    wider.results.emplace_back(name);
  }
  for (const auto& [name, text] : more) wider.results.push_back(name);
  std::ranges::sort(wider.results, {}, column_rank);
  wider.results.erase(std::ranges::unique(wider.results).begin(), wider.results.end());
  return wider;
}

bool Layout::holds(const Row& row) const {
  const auto is_filled = [&](const std::string& name) { return row.results.contains(name); };
  return std::ranges::count_if(results, is_filled) == std::ssize(row.results);
}

std::string Layout::header_line() const {
  std::string line;
  for (const std::string& name : heading.varied) append_cell(line, name);
  append_cell(line, kStatusColumn);
  for (const std::string& name : results) append_cell(line, name);
  for (const std::string_view name : kClosingColumns) append_cell(line, name);
  line.back() = '\n';
  return line;
}

std::string Layout::line_of(const Row& row) const {
  std::string line;
  for (const std::string& value : row.values) append_cell(line, value);
  append_cell(line, row.status);
  for (const std::string& name : results) append_cell(line, row.text(name));
  return line += fmt::format("{},{},{}\n", row.point + 1, heading.points, heading.study);
}

std::optional<Row> Layout::parse(std::string_view line, Heading& whose) const {
  auto cells = split_table_line(line, separator);
  const std::size_t count = heading.varied.size() + 1 + results.size() + kClosingColumns.size();
  if (!cells || cells->size() != count || !is_whole_fingerprint(cells->back()) ||
      line.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  const auto point = whole_cell_as<std::uint64_t>((*cells)[count - 3]).value_or(0);
  whose.points = whole_cell_as<std::uint64_t>((*cells)[count - 2]).value_or(0);
  whose.study = cells->back();
  if (point == 0 || point > whose.points || whose.points > kMaxPoints) return std::nullopt;

  auto cell = std::make_move_iterator(cells->begin()) + std::ssize(heading.varied);
  Row row{.point = point - 1,
          .values = {std::make_move_iterator(cells->begin()), cell},
          .status = *cell};
  if (row.status != kOk && row.status != kFailed && row.status != kOutOfMemory) return std::nullopt;
  for (const std::string& name : results) {
    std::string text = *++cell;
    if (!text.empty()) row.results.emplace(name, std::move(text));
  }
  // A spreadsheet may have written its numbers another way, as with decimal commas.
  if (!row.text(kTimeColumn).empty() && !row.number(kTimeColumn)) return std::nullopt;
  return row;
}

RowReader::RowReader(std::string path) : path_{std::move(path)} {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path_, absent);
  if (!is_regular_file(status)) {
    throw InputError{{path_},
                     exists(status) ? "is not a plain file" : "no such file",
                     "name a table that a sweep has written"};
  }
  file_.open(path_, std::ios::binary);
  if (!file_) {
    throw InputError{{path_}, "cannot be read: " + system_reason(), "check its permissions"};
  }
  if (!next_line()) return;
  const std::optional<Layout> layout = parse_header(line_);
  if (!layout) {
    throw TableError{{path_},
                     "this is not the table of a sweep",
                     "a table's first line ends in the columns point, points and study"};
  }
  layout_ = *layout;
}

bool RowReader::next_line() {
  while (std::getline(file_, line_)) {
    if (!file_.eof()) line_ += '\n';
    ++line_number_;
    end_ += line_.size();
    if (line_.find_first_not_of(" \t\r\n,;") != std::string::npos) return true;
  }
  if (file_.bad()) throw InputError{{path_}, "cannot be read to its end", "check its disk"};
  return false;
}

std::optional<Row> RowReader::next() {
  if (!next_line()) return std::nullopt;
  const Location where{path_, line_number_};
  Heading whose;
  std::optional<Row> row = layout_.parse(line_, whose);
  if (!row) {
    if (!next_line()) return std::nullopt;
    throw TableError{where, "this row is damaged, or its numbers were reformatted",
                     "delete its line, and the sweep will run its point again"};
  }
  Heading& heading = layout_.heading;
  if (heading.study.empty())
    heading = {.varied = std::move(heading.varied), .points = whose.points, .study = whose.study};
  if (whose.study != heading.study || whose.points != heading.points) {
    throw TableError{where, "this row is of another study than those above it",
                     "keep each study in its own table"};
  }
  return row;
}

}  // namespace astra::search::sweep
