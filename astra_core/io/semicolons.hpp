#pragma once

#include <string_view>

#include "astra_core/quantity.hpp"

// Where lists are parted by semicolons, a spreadsheet writes one thousand as 1.000.

namespace astra {

/// Whether semicolons part the header that has this `column`, which is in lower case.
[[nodiscard]] bool has_semicolons(std::string_view text, std::string_view column);

/// Refuses a cell of such a table whose point may part thousands.
void refuse_point_of_thousands(const Field& field);

}  // namespace astra
