#pragma once

#include <functional>
#include <span>
#include <vector>

#include "search/overlay/square.hpp"

// The linear algebra of Eigen, on plain values. It is slow to compile, so only algebra.cpp has it.

namespace astra::search::overlay {

/// The eigenvalues and eigenvectors of a symmetric matrix.
struct Spectrum {
  std::vector<double> values;  ///< Ascending.
  Matrix vectors;              ///< A row of length 1 for each eigenvalue.
};

[[nodiscard]] Spectrum symmetric_spectrum(const Matrix& matrix);

/// Replaces a vector by its product with a matrix.
using LinearMap = std::function<void(std::vector<double>&)>;

/// The largest eigenvalue of a symmetric map that has no negative one, by Lanczos's method.
[[nodiscard]] double top_eigenvalue(std::uint32_t size, const LinearMap& apply);

struct MatrixEntry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  double value = 0;
};

/// Solves a sparse, positive definite system by conjugate gradients. Entries in one place add up.
[[nodiscard]] std::vector<double> solve_sparse(std::span<const MatrixEntry> entries,
                                               std::span<const double> right);

}  // namespace astra::search::overlay
