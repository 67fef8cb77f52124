#include "tools/output/layout.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"

namespace astra {

std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string padding(widths[at] - row[at].size(), ' ');
      const bool left = alignment[std::min(at, alignment.size() - 1)] == '<';
      text.append(left ? row[at] : padding).append(left ? padding : row[at]).append("  ");
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_entry(std::string_view term, std::string_view text, std::size_t column) {
  constexpr std::size_t kWidth = 100;
  std::string done;
  std::string line = fmt::format("  {}", term);
  std::istringstream words{std::string{text}};
  bool first = true;
  for (std::string word; words >> word; first = false) {
    if (first ? line.size() + 2 > column : line.size() + 1 + word.size() > kWidth) {
      done.append(line).append("\n");
      line.clear();
    }
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  return done + line + '\n';
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace astra
