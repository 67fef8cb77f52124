#include "astra_core/io/semicolons.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra {

bool has_semicolons(std::string_view text, std::string_view column) {
  while (!text.empty()) {
    const std::string line = fold_case(text.substr(0, text.find('\n')));
    if (line.find(column) != std::string::npos) return line.find(';') != std::string::npos;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return false;
}

void refuse_point_of_thousands(const Field& field) {
  const std::string_view text = field.text;
  const std::size_t point = text.find('.');
  if (point >= 1 && point <= 3 && text.size() == point + 4 && text.front() != '0' &&
      text.find_first_not_of("0123456789.") == std::string_view::npos) {
    field.refuse("may have a decimal point or a thousands separator, in a file with semicolons",
                 fmt::format("write {}{} or {}0, whichever is meant", text.substr(0, point),
                             text.substr(point + 1), text));
  }
}

}  // namespace astra
