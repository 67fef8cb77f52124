#include "search/bandwidth/solver/interior.hpp"

#include <algorithm>
#include <stdexcept>

#include "search/bandwidth/solver/convex_form.hpp"
#include "search/bandwidth/solver/simplex.hpp"

namespace astra::bandwidth {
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

/// Adds the vector to an orthonormal basis, unless that spans it already.
bool extends(std::vector<std::vector<double>>& basis, std::vector<double> vector) {
  const double before = std::sqrt(dot(vector, vector));
  for (const std::vector<double>& known : basis) {
    const double shared = dot(known, vector);
    for (std::size_t at = 0; at < vector.size(); ++at) vector[at] -= shared * known[at];
  }
  const double after = std::sqrt(dot(vector, vector));
  if (after <= kNoRoom * before) return false;
  for (double& entry : vector) entry /= after;
  basis.push_back(std::move(vector));
  return true;
}

}  // namespace

Interior find_interior(std::size_t size, std::span<const Row> rows) {
  Interior interior{central_point(size, rows)};
  std::vector<std::vector<double>> basis;
  for (Row row : rows) {
    row.equal = row.equal || row.slack(interior.point) < kNoRoom;
    std::vector<double> terms = row.factors;
    for (std::size_t at = 0; at < size; ++at) terms[at] *= interior.point[at];
    if (dot(terms, terms) == 0 || (row.equal && !extends(basis, terms))) continue;
    interior.rows.push_back(std::move(row));
  }
  return interior;
}

}  // namespace astra::bandwidth
