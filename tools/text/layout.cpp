#include "tools/text/layout.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"

namespace astra {
namespace {

constexpr std::size_t kLabelWidth = 14;

/// In characters, of which UTF-8 has one for each byte that continues no other.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

/// The text starts on the next line if that leaves it less than `gap` from what `line` has.
std::string continue_at_column(std::string line, std::string_view text, std::size_t column,
                               std::size_t gap) {
  constexpr std::size_t kWidth = 100;
  std::string done;
  std::istringstream words{std::string{text}};
  bool first = true;
  for (std::string word; words >> word; first = false) {
    if (first ? line.size() + gap > column : line.size() + 1 + word.size() > kWidth) {
      done.append(line).append("\n");
      line.clear();
    }
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  return done + line + '\n';
}

}  // namespace

std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], width_of(row[at]));
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string padding(widths[at] - width_of(row[at]), ' ');
      const bool left = alignment[std::min(at, alignment.size() - 1)] == '<';
      text.append(left ? row[at] : padding).append(left ? padding : row[at]).append("  ");
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_entry(std::string_view term, std::string_view text, std::size_t column) {
  return continue_at_column(fmt::format("  {}", term), text, column, 2);
}

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:<{}} {}\n", label, kLabelWidth, text);
}

std::string labelled_paragraph(std::string_view label, std::string_view text) {
  return continue_at_column(std::string{label}, text, kLabelWidth + 1, 1);
}

std::string format_share(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string format_signed_share(double share) { return fmt::format("{:+.1f}%", 100 * share); }

std::string percent_of(Time part, Time whole) {
  return whole == Time{} ? "-" : format_share(to_seconds(part) / to_seconds(whole));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace astra
