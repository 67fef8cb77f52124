#pragma once

#include <limits>

#include "search/overlay/square.hpp"

namespace astra::search::overlay {

constexpr double kForbidden = std::numeric_limits<double>::infinity();

/// For each cell of the matrix, the cost of the cheapest assignment that includes it. An assignment
/// gives each row a column of its own. Cells off the diagonal may be `kForbidden`.
[[nodiscard]] Matrix cheapest_assignments(const Matrix& costs);

}  // namespace astra::search::overlay
