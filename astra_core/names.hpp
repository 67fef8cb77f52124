#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/quantity.hpp"

// Names that users choose among, and help for those who misspell them.

namespace astra {

/// Whether two names are equal but for letter case, spaces, hyphens and underscores:
/// "FullyConnected", "fully-connected".
[[nodiscard]] bool same_name(std::string_view first, std::string_view second);

/// The known name that `name` is probably a misspelling of, or nothing.
[[nodiscard]] std::string_view near_miss(std::string_view name,
                                         std::span<const std::string_view> known);

/// The position of the field's text in `known`. The error suggests the nearest, or lists them all.
[[nodiscard]] std::size_t choose_name(const Field& field, std::span<const std::string_view> known);

/// A row of a table of choices. A value may have several rows; the first has its proper name.
template <typename T>
struct Named {
  std::string_view name;
  T value;
};

[[nodiscard]] auto parse_choice(const Field& field, const auto& table) {
  std::vector<std::string_view> names;
  names.reserve(table.size());
  for (const auto& row : table) names.push_back(row.name);
  return table[choose_name(field, names)].value;
}

[[nodiscard]] constexpr std::string_view name_of(auto value, const auto& table) {
  for (const auto& row : table) {
    if (row.value == value) return row.name;
  }
  return {};
}

}  // namespace astra
