#include "astra_core/io/word_lines.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/limits.hpp"

namespace astra {

bool WordLines::next(std::string_view separators) {
  words_.clear();
  while (words_.empty() && !rest_.empty()) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++where_.line;
    std::size_t start = line.find_first_not_of(separators);
    while (start < line.size() && line[start] != '#') {
      if (words_.size() == kMaxLineWords) {
        throw InputError{where_,
                         fmt::format("the line has more than the limit of {} words",
                                     format_count(kMaxLineWords)),
                         "check that this is the right file, and that it has its line ends"};
      }
      words_.push_back(line.substr(start, line.find_first_of(separators, start) - start));
      start = line.find_first_not_of(separators, start + words_.back().size());
    }
  }
  return !words_.empty();
}

}  // namespace astra
