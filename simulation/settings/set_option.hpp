#pragma once

#include <string_view>

#include "astra_core/io/document.hpp"

namespace astra::simulation {

/// Parses the text of --set, "KEY=VALUE", into a map of one entry. A value in brackets or braces is
/// YAML.
[[nodiscard]] Value parse_set_option(std::string_view text);

}  // namespace astra::simulation
