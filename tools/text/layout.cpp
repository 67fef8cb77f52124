#include "tools/text/layout.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace astra::tools {

std::string wrapped(std::string_view label, std::string_view text, std::size_t column) {
  constexpr std::size_t kWidth = 100;
  const std::size_t room = column < kWidth ? kWidth - column : 1;
  std::string lines;
  for (bool is_first = true; is_first || !text.empty(); is_first = false) {
    std::size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
    if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
    lines += fmt::format("{:<{}}{}\n", is_first ? label : "", column, text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

std::string format_entry(std::string_view term, std::string_view text, std::size_t column) {
  const std::string label = fmt::format("  {}", term);
  return label.size() + 2 > column ? label + '\n' + wrapped("", text, column)
                                   : wrapped(label, text, column);
}

}  // namespace astra::tools
