#pragma once

#include <string>

#include "astra_core/io/document.hpp"

namespace astra {

/// Text that `parse_yaml` reads back as the same value. A list of scalars takes one line.
[[nodiscard]] std::string format_yaml(const Value& value);

}  // namespace astra
