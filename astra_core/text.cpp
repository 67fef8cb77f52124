#include "astra_core/text.hpp"

#include <fmt/core.h>

namespace astra {

std::string fold_case(std::string_view text) {
  std::string folded{text};
  for (char& c : folded) c = fold_case(c);
  return folded;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

}  // namespace astra
