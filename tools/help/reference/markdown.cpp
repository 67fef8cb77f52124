#include "tools/help/reference/markdown.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::tools {
namespace {

std::string markdown_word(std::string_view word) {
  // The punctuation around a word belongs to the sentence.
  const std::size_t start = std::min(word.find_first_not_of("(\""), word.size());
  const std::size_t end = std::max(word.find_last_not_of(".,;:)\"") + 1, start);
  const std::string_view core = word.substr(start, end - start);
  if (!core.starts_with("--") && core.find_first_of("\\`*_<>[]~$&#@") == std::string_view::npos) {
    return std::string{word};
  }
  return std::string{word.substr(0, start)}.append(markdown_code(core)).append(word.substr(end));
}

/// A bar ends a cell even within code.
std::string markdown_cell(std::string_view cell) {
  std::string text;
  for (const char letter : cell) text.append(letter == '|' ? "\\" : "").push_back(letter);
  return text.empty() ? " |" : fmt::format(" {} |", text);
}

}  // namespace

std::string markdown_text(std::string_view text) {
  std::string markdown;
  std::istringstream words{std::string{text}};
  for (std::string word; words >> word;) {
    markdown.append(markdown.empty() ? "" : " ").append(markdown_word(word));
  }
  return markdown;
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return {};
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string markdown_link(std::string_view text, std::string_view heading) {
  std::string anchor;
  for (const char letter : heading) {
    if (letter == ' ' || letter == '-') anchor += '-';
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      anchor += fold_case(letter);
    }
  }
  return fmt::format("[{}](#{})", text, anchor);
}

std::string markdown_table(const MarkdownRows& rows) {
  if (rows.size() < 2) return {};
  std::vector<std::string> lines(rows.size(), "|");
  std::string rule = "|";
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    const auto is_empty = [&](const std::vector<std::string>& row) { return row[column].empty(); };
    if (std::all_of(rows.begin() + 1, rows.end(), is_empty)) continue;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      lines[row] += markdown_cell(rows[row][column]);
    }
    rule += "---|";
  }
  lines.insert(lines.begin() + 1, rule);
  std::string table = "\n";
  for (const std::string& line : lines) table.append(line).push_back('\n');
  return table;
}

}  // namespace astra::tools
