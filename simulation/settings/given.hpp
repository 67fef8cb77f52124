#pragma once

#include <span>
#include <string_view>

#include "simulation/settings/resolve.hpp"

namespace astra {

/// Whether a flag, --set or a scenario sets this key of the table, even if to its default.
[[nodiscard]] bool is_given(std::span<const Option> options, std::string_view key,
                            SharedInputs* shared);

}  // namespace astra
