#include "search/bandwidth/solver/interior.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include <Eigen/LU>

#include "search/bandwidth/solver/convex_form.hpp"
#include "search/bandwidth/solver/vertex.hpp"

namespace astra::search::bandwidth {
namespace {

constexpr double kNoRoom = 1e-11;

/// The mean of points that are each as far off one limit as they can be.
std::vector<double> central_point(std::size_t size, std::span<const Row> rows) {
  std::vector<double> sum(size);
  double count = 0;
  const auto add_farthest = [&](const std::vector<double>& direction) {
    Vertex vertex = maximize(direction, rows);
    if (vertex.status == Vertex::Status::unbounded) {
      std::vector<Row> capped{rows.begin(), rows.end()};
      capped.push_back(
          {direction, dot(direction, vertex.x) + std::sqrt(dot(direction, direction))});
      vertex = maximize(direction, capped);
    }
    if (vertex.x.empty()) throw std::logic_error{"a feasible region has no point"};
    for (std::size_t at = 0; at < size; ++at) sum[at] += vertex.x[at];
    ++count;
  };
  for (std::size_t at = 0; at < size; ++at) add_farthest(unit_vector(size, at));
  for (const Row& row : rows) {
    if (row.equal) continue;
    std::vector<double> inward = row.factors;
    for (double& factor : inward) factor = -factor;
    add_farthest(inward);
  }
  for (double& coordinate : sum) coordinate /= count;
  return sum;
}

/// Adds the vector to the columns, unless they span it already.
bool extends(Eigen::MatrixXd& basis, const Eigen::VectorXd& vector) {
  Eigen::MatrixXd wider{basis.rows(), basis.cols() + 1};
  wider << basis, vector.normalized();
  if (Eigen::FullPivLU<Eigen::MatrixXd>{wider}.setThreshold(kNoRoom).rank() < wider.cols())
    return false;
  basis = std::move(wider);
  return true;
}

}  // namespace

Interior find_interior(std::size_t size, std::span<const Row> rows) {
  Interior interior{central_point(size, rows)};
  Eigen::MatrixXd basis{std::ssize(interior.point), 0};
  for (Row row : rows) {
    row.equal = row.equal || row.slack(interior.point) < kNoRoom;
    Eigen::VectorXd terms{basis.rows()};
    std::ranges::transform(row.factors, interior.point, terms.data(), std::multiplies{});
    if (terms.norm() == 0 || (row.equal && !extends(basis, terms))) continue;
    interior.rows.push_back(std::move(row));
  }
  return interior;
}

}  // namespace astra::search::bandwidth
