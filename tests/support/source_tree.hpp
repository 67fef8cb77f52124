#pragma once

#include <string>

namespace astra::testing {

/// Where a file of the project is, given its path from the top of the tree.
[[nodiscard]] std::string source_path(const std::string& path);

}  // namespace astra::testing
