#pragma once

#include <string>

#include "search/sweep/digest.hpp"

namespace astra::sweep {

/// One HTML page. It depends on the table alone, however that was made.
[[nodiscard]] std::string report_page(const std::string& table, const Digest& digest);

}  // namespace astra::sweep
