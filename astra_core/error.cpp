#include "astra_core/error.hpp"

#include <fmt/core.h>

namespace astra {

std::string to_string(const Location& where) {
  std::string text = where.file;
  if (where.line > 0) text += fmt::format(":{}", where.line);
  if (!where.place.empty()) text += (text.empty() ? "" : ", ") + where.place;
  return text;
}

InputError::InputError(const Location& where, std::string_view problem, std::string_view hint)
    : std::runtime_error{fmt::format("{}{}{}\n  hint: {}", to_string(where),
                                     to_string(where).empty() ? "" : ": ", problem, hint)},
      where_{where},
      problem_{problem},
      hint_{hint} {}

}  // namespace astra
