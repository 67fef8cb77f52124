#include "collectives/policy.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/limits.hpp"

namespace astra::collectives {

namespace {

/// Names that stand among the algorithms, though they are sources of whole schedules.
constexpr auto kSourceNames = std::to_array<Named<bool KindPolicy::*>>({
    {"synthesized", &KindPolicy::synthesized},
    {"nccl", &KindPolicy::by_nccl},
});

}  // namespace

bool KindPolicy::names_no_pattern() const {
  return std::ranges::all_of(algorithms, [](Algorithm one) { return one == Algorithm{}; });
}

void add_algorithm(KindPolicy& kind, const Field& name) {
  const std::size_t digits = name.text.find_first_of("0123456789");
  if (digits != std::string_view::npos && same_name(name.text.substr(0, digits), "direct")) {
    const Field window{name.text.substr(digits), "the window of direct", name.where};
    kind.algorithms.push_back(
        {.pattern = Pattern::direct,
         .window = static_cast<std::uint32_t>(parse_integer(window, 1, kMaxNpus))});
    return;
  }
  std::vector<std::string_view> known;
  known.reserve(kPatterns.size() + kSourceNames.size());
  for (const auto& row : kPatterns) known.push_back(row.name);
  for (const auto& row : kSourceNames) known.push_back(row.name);
  const std::size_t row = choose_name(name, known);
  if (row < kPatterns.size()) {
    kind.algorithms.push_back({kPatterns[row].value});
  } else {
    kind.*kSourceNames[row - kPatterns.size()].value = true;
  }
}

std::vector<std::string> algorithm_names(const KindPolicy& kind) {
  std::vector<std::string> names;
  for (const auto& [name, member] : kSourceNames) {
    if (kind.*member) names.emplace_back(name);
  }
  for (const Algorithm& algorithm : kind.algorithms) names.push_back(to_string(algorithm));
  return names;
}

std::string to_string(const Algorithm& algorithm) {
  const std::string_view name = name_of(algorithm.pattern, kPatterns);
  return algorithm.window == 0 ? std::string{name} : fmt::format("{}{}", name, algorithm.window);
}

}  // namespace astra::collectives
