#include <algorithm>

#include "tools/report/grid.hpp"
#include "tools/report/writers.hpp"
#include "tools/text/layout.hpp"

namespace astra::tools {
namespace {

constexpr std::size_t kLeastLabelWidth = 14;

/// The text's width in characters. In UTF-8, each byte that continues no other begins one.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

/// The grid as lines, with its columns two spaces apart.
std::string aligned(const TableGrid& grid) {
  std::vector<std::size_t> widths(grid.is_text.size());
  for (const std::vector<std::string>& row : grid.cells) {
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], width_of(row[at]));
  }
  std::string text;
  for (const std::vector<std::string>& row : grid.cells) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string padding(widths[at] - width_of(row[at]), ' ');
      const bool left = grid.is_text[at];
      text.append(left ? row[at] : padding).append(left ? padding : row[at]).append("  ");
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return grid.rest.empty() ? text : fmt::format("{}  {}\n", text, grid.rest);
}

/// The table under its title. Rows are indented if it has a title, or no header.
std::string table_text(TableGrid grid, const std::string& title) {
  if (grid.cells.empty()) return {};
  if (!grid.is_text.front() && !title.empty()) return title + '\n' + aligned(grid);
  if (!title.empty() || grid.header_rows == 0) {
    for (std::vector<std::string>& row : grid.cells) row.front().insert(0, "  ");
    if (grid.header_rows > 0) grid.cells.front().front() = title;
  }
  return aligned(grid);
}

/// The width of the longest label in the run of lines with which `passages` begin.
std::size_t label_width(std::span<const Passage> passages) {
  std::size_t width = kLeastLabelWidth;
  for (const Passage& passage : passages) {
    if (!passage.in_terminal) continue;
    if (passage.kind != Passage::Kind::line) break;
    if (passage.text.empty() || passage.label.size() <= kLeastLabelWidth) continue;
    width = std::max(width, passage.label.size() + 1);
  }
  return width;
}

}  // namespace

std::string report_text(const Report& report) {
  using enum Passage::Kind;
  std::string text = report.title.empty() ? "" : report.title + '\n';
  // What follows a heading, and lines that follow lines, need no empty line before them.
  Passage::Kind before = heading;
  std::size_t width = 0;
  for (std::size_t at = 0; at < report.outline.size(); ++at) {
    const Passage& passage = report.outline[at];
    if (!passage.in_terminal) continue;
    Passage::Kind kind = passage.kind;
    if (kind != line) width = 0;
    if (kind == gap) before = gap;
    std::string piece = passage.text;
    if (kind == table) {
      TableGrid grid = lay_out(passage.table, passage.view, passage.view.most);
      if (grid.header_rows == 0) kind = line;  // Its rows read as lines do.
      piece = table_text(std::move(grid), passage.view.title);
    }
    if (piece.empty()) continue;
    if (passage.kind == line) {
      if (width == 0) width = label_width(std::span{report.outline}.subspan(at));
      piece = wrapped(passage.label, piece, width + 1);
    }
    if (kind == heading) piece += '\n';
    if (kind == note) piece = wrapped("", piece, 0);
    const bool follows_on = (kind == line && before == line) || (kind == note && before == note) ||
                            (before == heading && (kind == line || kind == note));
    if (!text.empty() && !follows_on) text += '\n';
    text += piece;
    before = kind;
  }
  return text;
}

}  // namespace astra::tools
