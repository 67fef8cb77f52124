#include "astra_core/io/csv.hpp"

#include <algorithm>
#include <charconv>

#include <boost/spirit/home/x3/char.hpp>
#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/directive/raw.hpp>
#include <boost/spirit/home/x3/operator.hpp>
#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra {
namespace {

/// How far down the header may be.
constexpr std::uint32_t kTitleLines = 100;
/// A row may have as many cells as a spreadsheet has columns.
constexpr std::size_t kMaxRowCells = 16384;

/// Splits text into rows of cells, as RFC 4180 does.
struct RowScanner {
  std::string_view rest;
  char separator = ',';
  std::uint32_t line = 1;  ///< On which `rest` begins.

  /// Gives the next row's cells, trimmed and still in their quotes, without the empty ones at its
  /// end. Fails if a quote is not closed at the end of its cell, or with `kMaxRowCells` cells if
  /// more follow.
  bool next_row(std::vector<std::string_view>& cells) {
    namespace x3 = boost::spirit::x3;
    const auto spaces = *(x3::lit(' ') | x3::lit('\r'));
    const auto quoted = x3::lit('"') >> *(~x3::char_('"') | (x3::lit('"') >> x3::lit('"'))) >>
                        x3::lit('"') >> spaces;
    const auto bare = !x3::lit('"') >> *(~x3::char_(separator) - x3::lit('\n'));
    const auto cell = spaces >> (quoted | bare);

    cells.clear();
    const char* const end = rest.data() + rest.size();
    const char* at = rest.data();
    for (bool row_goes_on = true; row_goes_on;) {
      if (cells.size() == kMaxRowCells) return false;
      const char* const start = at;
      if (!x3::parse(at, end, cell) || (at != end && *at != separator && *at != '\n')) return false;
      cells.push_back(trim_space({start, at}));
      row_goes_on = at != end && *at == separator;
      if (at != end) ++at;
    }
    line += static_cast<std::uint32_t>(std::count(rest.data(), at, '\n'));
    rest = {at, end};
    while (!cells.empty() && (cells.back().empty() || cells.back() == "\"\"")) cells.pop_back();
    return true;
  }
};

void append_unquoted(std::string& text, std::string_view cell) {
  if (!cell.starts_with('"')) {
    text += cell;
    return;
  }
  for (std::size_t at = 1; at + 1 < cell.size(); at += cell[at] == '"' ? 2 : 1) text += cell[at];
}

/// A line read as the header, with one of the separators.
struct HeaderGuess {
  std::int64_t line = 0;
  std::vector<std::string> names;
  std::vector<std::string_view> missing;
  RowScanner body;
};

HeaderGuess guess_header(RowScanner scanner, std::span<const std::string_view> required) {
  HeaderGuess guess{.line = scanner.line};
  if (std::vector<std::string_view> cells; scanner.next_row(cells)) {
    for (const std::string_view cell : cells) append_unquoted(guess.names.emplace_back(), cell);
  }
  for (const std::string_view wanted : required) {
    const auto is_wanted = [&](const std::string& name) { return same_name(name, wanted); };
    if (std::ranges::none_of(guess.names, is_wanted)) guess.missing.push_back(wanted);
  }
  guess.body = scanner;
  return guess;
}

HeaderGuess find_header(std::string_view text, const std::string& file,
                        std::span<const std::string_view> required) {
  HeaderGuess best{.missing = {required.begin(), required.end()}};
  for (std::uint32_t line = 1; line <= kTitleLines && !text.empty(); ++line) {
    for (const char separator : {',', ';', '\t'}) {
      HeaderGuess guess = guess_header({text, separator, line}, required);
      if (guess.missing.empty() && !guess.names.empty()) return guess;
      if (guess.missing.size() < best.missing.size()) best = std::move(guess);
    }
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  std::string wanted;
  for (const std::string_view name : required)
    wanted.append(wanted.empty() ? "" : ",").append(name);
  throw InputError{{file, best.line},
                   best.line == 0
                       ? "has no header row"
                       : fmt::format("the header has no column \"{}\"", best.missing.front()),
                   fmt::format("begin the table with the row \"{}\"", wanted)};
}

/// Unknown columns are passed over, so a slip in an optional one would silently give its default.
void refuse_misspelt_columns(std::span<const std::string> header, const Location& where,
                             std::span<const std::string_view> required,
                             std::span<const std::string_view> optional) {
  const auto has = [](const auto& names, std::string_view name) {
    return std::ranges::any_of(names, [&](std::string_view one) { return same_name(one, name); });
  };
  std::vector<std::string_view> absent{optional.begin(), optional.end()};
  std::erase_if(absent, [&](std::string_view name) { return has(header, name); });
  for (const std::string& column : header) {
    if (has(required, column) || has(optional, column)) continue;
    if (const std::string_view meant = near_miss(column, absent); !meant.empty()) {
      throw InputError{
          where, fmt::format("the column {} is not known", excerpt(column)),
          fmt::format("did you mean \"{}\"? If it is a remark, call it \"note\"", meant)};
    }
  }
}

}  // namespace

CsvTable::CsvTable(std::string_view text, std::string file,
                   std::span<const std::string_view> required,
                   std::span<const std::string_view> optional)
    : file_{std::move(file)} {
  HeaderGuess header = find_header(text, file_, required);
  header_line_ = header.line;
  header_ = std::move(header.names);
  refuse_misspelt_columns(header_, {file_, header_line_}, required, optional);

  RowScanner& scanner = header.body;
  cells_.reserve(scanner.rest.size());
  std::vector<std::string_view> cells;
  while (!scanner.rest.empty()) {
    const std::uint32_t line = scanner.line;
    if (!scanner.next_row(cells)) {
      if (cells.size() == kMaxRowCells) {
        throw InputError{
            {file_, line},
            fmt::format("the row has more than the limit of {} cells", format_count(kMaxRowCells)),
            "check that the file has its line ends"};
      }
      throw InputError{{file_, line},
                       "a quote is not closed at the end of its cell",
                       "close it, and write a quote inside a cell as two"};
    }
    if (cells.size() > header_.size()) {
      throw InputError{
          {file_, line},
          fmt::format("the row has {} cells, but the header has {}", cells.size(), header_.size()),
          "write numbers without commas, and put quotes round text that has one"};
    }
    if (cells.empty()) continue;
    rows_.push_back({line, size32(cell_starts_) - 1, size32(cells)});
    for (const std::string_view cell : cells) {
      append_unquoted(cells_, cell);
      cell_starts_.push_back(size32(cells_));
    }
  }
}

std::optional<std::size_t> CsvTable::find_column(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < header_.size(); ++column) {
    if (!same_name(header_[column], name)) continue;
    if (found) {
      throw InputError{{file_, header_line_},
                       fmt::format("the header has two columns \"{}\"", name),
                       "remove or rename one of them"};
    }
    found = column;
  }
  return found;
}

std::size_t CsvTable::column(std::string_view name) const { return find_column(name).value(); }

Field CsvTable::field(std::size_t row, std::size_t column) const {
  const Row& cells = rows_[row];
  std::string_view text;
  if (column < cells.cell_count) {
    const std::size_t cell = cells.first_cell + column;
    text = {cells_.data() + cell_starts_[cell], cells_.data() + cell_starts_[cell + 1]};
  }
  return {text, header_[column], {file_, cells.line}};
}

Field CsvRow::operator[](std::string_view name) const {
  const std::optional<std::size_t> column = table.find_column(name);
  return column ? table.field(index, *column) : Field{{}, name, table.field(index, 0).where};
}

std::optional<std::vector<std::string>> split_csv_row(std::string_view row, char separator) {
  std::vector<std::string_view> quoted;
  if (!RowScanner{row, separator}.next_row(quoted)) return std::nullopt;
  std::vector<std::string> cells(quoted.size());
  for (std::size_t at = 0; at < cells.size(); ++at) append_unquoted(cells[at], quoted[at]);
  return cells;
}

std::string csv_cell(std::string_view text) {
  const std::string_view core = trim_space(text);
  double number = 0;
  const char* const end = core.data() + core.size();
  const bool is_formula =
      core.find_first_of("=+-@") == 0 && std::from_chars(core.data(), end, number).ptr != end;
  std::string cell = is_formula ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  const bool needs_quotes =
      core != text || text.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  return needs_quotes ? '"' + cell + '"' : cell;
}

std::string csv_time(Time time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

}  // namespace astra
