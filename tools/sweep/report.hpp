#pragma once

#include <string>

#include "search/sweep/digest.hpp"
#include "tools/html/html.hpp"

namespace astra::sweep {

/// Reads the table again, for its charts. `has_goal` says that the user chose what to rank by.
[[nodiscard]] Page table_page(const std::string& table, const Digest& digest, bool has_goal);

}  // namespace astra::sweep
