#pragma once

#include <span>
#include <string_view>

#include "astra_core/io/document.hpp"
#include "astra_core/warnings.hpp"

// Other tools' files. Their forks add keys of their own, so not every unknown key is a mistake.

namespace astra {

/// Handles an entry whose key is not `known`: a misspelling of a known key is refused, and any
/// other key gets a warning.
void pass_over_key(const Value& entry, std::span<const std::string_view> known, Warnings& warnings);

/// Calls `pass_over_key` for each entry of `map` whose key is not the `same_name` as a known one.
void pass_over_other_keys(const Value& map, std::span<const std::string_view> known,
                          Warnings& warnings);

}  // namespace astra
