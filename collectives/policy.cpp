#include "collectives/policy.hpp"

#include <fmt/core.h>

#include "astra_core/limits.hpp"

namespace astra::collectives {

Algorithm parse_algorithm(const Field& field) {
  const std::size_t digits = field.text.find_first_of("0123456789");
  if (digits == std::string_view::npos || !same_name(field.text.substr(0, digits), "direct")) {
    return {parse_choice(field, kPatterns)};
  }
  const Field window{field.text.substr(digits), "the window of direct", field.where};
  return {Pattern::direct, static_cast<std::uint32_t>(parse_integer(window, 1, kMaxNpus))};
}

std::string to_string(const Algorithm& algorithm) {
  const std::string_view name = name_of(algorithm.pattern, kPatterns);
  return algorithm.window == 0 ? std::string{name} : fmt::format("{}{}", name, algorithm.window);
}

}  // namespace astra::collectives
