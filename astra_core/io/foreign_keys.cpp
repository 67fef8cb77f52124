#include "astra_core/io/foreign_keys.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra {

void pass_over_key(const Value& entry, std::span<const std::string_view> known,
                   Warnings& warnings) {
  const std::string problem = fmt::format("unknown key {}", excerpt(entry.key));
  if (const std::string_view nearest = near_miss(entry.key, known); !nearest.empty()) {
    throw InputError{entry.where(), problem, fmt::format("did you mean \"{}\"?", nearest)};
  }
  warnings.add(WarningCode::ignored,
               fmt::format("{}: {} is ignored", to_string(entry.where()), problem));
}

void pass_over_other_keys(const Value& map, std::span<const std::string_view> known,
                          Warnings& warnings) {
  for (const Value& entry : map.entries()) {
    const auto is_it = [&](std::string_view key) { return same_name(key, entry.key); };
    if (std::ranges::none_of(known, is_it)) pass_over_key(entry, known, warnings);
  }
}

}  // namespace astra
