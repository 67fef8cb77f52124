#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/bandwidth/problem/problem.hpp"

// Small linear programs. Ipopt only nears a vertex, and cannot say for certain that a program has
// no solution or no bound; the diagnoses and the certificate need both.

namespace astra::bandwidth {

struct Vertex {
  enum class Status : std::uint8_t { optimal, infeasible, unbounded };

  Status status = Status::optimal;
  std::vector<double> x;            ///< Feasible, unless nothing is.
  std::vector<double> multipliers;  ///< By row, at an optimum: the gain from a unit of its limit.
};

/// Maximises gains . x over x >= 0 within the rows. A row may be shorter than `gains`. The limits
/// should be scaled so that x is near 1.
[[nodiscard]] Vertex maximize(std::span<const double> gains, std::span<const Row> rows);

}  // namespace astra::bandwidth
