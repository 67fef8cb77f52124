#include "search/bandwidth/solver/convex_form.hpp"

namespace astra::search::bandwidth {
namespace {

double magnitude(std::span<const double> factors) { return std::sqrt(dot(factors, factors)); }

/// The geometric mean of the constraints' distances from the origin.
double typical_bandwidth(std::span<const Constraint> constraints) {
  double logs = 0;
  double count = 0;
  for (const Constraint& constraint : constraints) {
    if (constraint.row.limit == 0) continue;
    logs += std::log(std::abs(constraint.row.limit) / magnitude(constraint.row.factors));
    ++count;
  }
  // A power of two, so that scaling rounds nothing.
  return count == 0 ? 1 : std::exp2(std::round(logs / count / std::log(2.0)));
}

}  // namespace

ConvexForm::ConvexForm(const Problem& source)
    : problem{source}, unit{typical_bandwidth(source.constraints)} {
  rows.reserve(problem.constraints.size() + 1);
  for (const Constraint& constraint : problem.constraints) {
    Row& row = rows.emplace_back(constraint.row);
    row.factors.push_back(-row.limit / unit);
    row.limit = 0;
  }
  std::vector<double> scale = unit_vector(size(), problem.size());
  if (problem.objective == Objective::time_by_cost) {
    scale = problem.cost->factors;
    scale.push_back(problem.cost->fixed / unit);
  }
  rows.push_back({.factors = scale, .limit = magnitude(scale), .equal = true});
}

bool ConvexForm::matters(std::uint32_t coordinate) const {
  return coordinate < problem.size() ? problem.time.has_traffic(coordinate)
                                     : problem.time.has_compute();
}

Split ConvexForm::rates(std::span<const double> point) const {
  Split split{point.begin(), point.end() - 1};
  for (double& rate : split) rate *= unit;
  return split;
}

Split ConvexForm::split_at(std::span<const double> point) const {
  Split split = rates(point);
  for (double& rate : split) rate /= point.back();
  return split;
}

std::vector<double> ConvexForm::point_at(std::span<const double> split) const {
  std::vector<double> point{split.begin(), split.end()};
  point.push_back(unit);
  const double scale = rows.back().limit / dot(rows.back().factors, point);
  for (double& coordinate : point) coordinate *= scale;
  return point;
}

std::vector<Row> ConvexForm::split_rows() const {
  std::vector<Row> scaled;
  scaled.reserve(problem.constraints.size());
  for (const Constraint& constraint : problem.constraints) {
    scaled.emplace_back(constraint.row).limit /= unit;
  }
  return scaled;
}

std::vector<double> unit_vector(std::size_t size, std::size_t place) {
  std::vector<double> vector(size);
  vector[place] = 1;
  return vector;
}

}  // namespace astra::search::bandwidth
