#include "search/overlay/algebra.hpp"

#include <algorithm>
#include <utility>

#include <Eigen/Eigenvalues>
#include <Eigen/IterativeLinearSolvers>

#include "astra_core/random.hpp"

namespace astra::search::overlay {
namespace {

using EigenSolver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

Eigen::Map<Eigen::VectorXd> as_vector(std::vector<double>& values) {
  return {values.data(), std::ssize(values)};
}

double top_of_tridiagonal(std::vector<double>& diagonal, std::vector<double>& beside) {
  // Eigen's test of convergence takes the entries to be near 1.
  const double scale = as_vector(diagonal).maxCoeff();
  if (scale <= 0) return 0;
  EigenSolver solver;
  solver.computeFromTridiagonal(as_vector(diagonal) / scale, as_vector(beside) / scale,
                                Eigen::EigenvaluesOnly);
  return scale * solver.eigenvalues().maxCoeff();
}

}  // namespace

Spectrum symmetric_spectrum(const Matrix& matrix) {
  const Eigen::Index side = matrix.side();
  const EigenSolver solver{Eigen::Map<const Eigen::MatrixXd>{matrix[0], side, side}};
  Spectrum spectrum{.values = std::vector<double>(matrix.side()), .vectors = Matrix{matrix.side()}};
  as_vector(spectrum.values) = solver.eigenvalues();
  std::copy_n(solver.eigenvectors().data(), side * side, spectrum.vectors[0]);
  return spectrum;
}

// Rounding costs the basis its orthogonality, which repeats eigenvalues but leaves the top one
// true.
double top_eigenvalue(std::uint32_t size, const LinearMap& apply) {
  constexpr double kSettled = 1e-10;
  std::vector<double> current(size);
  Random random{1};
  for (double& value : current) value = random.normal();
  as_vector(current).normalize();
  std::vector<double> previous(size);
  std::vector<double> diagonal;
  std::vector<double> beside;
  double top = 0;
  for (std::uint32_t step = 1, next_look = 8;; ++step) {
    std::vector<double> next = current;
    apply(next);
    if (!beside.empty()) as_vector(next) -= beside.back() * as_vector(previous);
    diagonal.push_back(as_vector(next).dot(as_vector(current)));
    as_vector(next) -= diagonal.back() * as_vector(current);
    const double length = as_vector(next).norm();
    const bool exhausted = length <= kSettled * as_vector(diagonal).maxCoeff() || step > 2 * size;
    if (exhausted || step == next_look) {
      const double before = std::exchange(top, top_of_tridiagonal(diagonal, beside));
      if (exhausted || top - before <= kSettled * top) return top;
      next_look += next_look / 2;
    }
    beside.push_back(length);
    as_vector(next) /= length;
    previous = std::exchange(current, std::move(next));
  }
}

std::vector<double> solve_sparse(std::span<const MatrixEntry> entries,
                                 std::span<const double> right) {
  const Eigen::Index side = std::ssize(right);
  std::vector<Eigen::Triplet<double>> triplets;
  triplets.reserve(entries.size());
  for (const auto& [row, column, value] : entries) triplets.emplace_back(row, column, value);
  Eigen::SparseMatrix<double> matrix{side, side};
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>, Eigen::Lower | Eigen::Upper> solver{matrix};
  solver.setTolerance(1e-6);
  std::vector<double> solution(right.size());
  as_vector(solution) = solver.solve(Eigen::Map<const Eigen::VectorXd>{right.data(), side});
  return solution;
}

}  // namespace astra::search::overlay
