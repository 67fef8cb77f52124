#pragma once

#include <limits>

#include "search/overlay/square.hpp"

namespace astra::search::overlay {

constexpr double kForbidden = std::numeric_limits<double>::infinity();

/// An assignment gives each row a column of its own. For each cell, this is the cost of the
/// cheapest one that has it. Cells off the diagonal may be forbidden.
[[nodiscard]] Matrix cheapest_assignments(const Matrix& costs);

}  // namespace astra::search::overlay
