#pragma once

#include <span>

#include "astra_core/linear_program.hpp"
#include "search/bandwidth/problem/problem.hpp"

// Small linear programs. Ipopt only nears a vertex, and cannot say for certain that a program has
// no solution or no bound; the diagnoses and the certificate need both.

namespace astra::search::bandwidth {

using Vertex = LinearSolution;

/// Maximises gains . x over x >= 0 within the rows. A row may be shorter than `gains`. The limits
/// should be scaled so that x is near 1. Even without a bound, x is feasible.
[[nodiscard]] Vertex maximize(std::span<const double> gains, std::span<const Row> rows);

}  // namespace astra::search::bandwidth
