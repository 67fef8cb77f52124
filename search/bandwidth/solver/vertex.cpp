#include "search/bandwidth/solver/vertex.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace astra::search::bandwidth {
namespace {

/// What the rounding of the input can leave of a zero, as in 0.1 + 0.2 - 0.3.
constexpr double kInputNoise = 1e-13;

/// The power of two that brings the largest value near 1. Scaling by it rounds nothing.
double scale_for(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = std::max(most, std::abs(value));
  return most == 0 ? 1 : std::ldexp(1.0, -std::ilogb(most));
}

}  // namespace

Vertex maximize(std::span<const double> gains, std::span<const Row> rows) {
  LinearProgram program{kInputNoise};
  const double gain_scale = scale_for(gains);
  for (const double gain : gains) program.add_variable(gain * gain_scale);
  for (const Row& row : rows) {
    const double scale = scale_for(row.factors);
    std::vector<LinearProgram::Entry> terms;
    terms.reserve(row.factors.size());
    for (std::uint32_t at = 0; at < row.factors.size(); ++at) {
      terms.push_back({at, row.factors[at] * scale});
    }
    const double limit = row.limit * scale;
    program.add_row(terms, row.equal ? limit : -LinearProgram::kNoLimit, limit);
  }
  Vertex vertex = program.maximize();
  if (vertex.status == Vertex::Status::unbounded) {
    // Clp may have gone some way along the ray.
    vertex.x = maximize(std::vector<double>(gains.size()), rows).x;
  }
  vertex.value /= gain_scale;
  for (double& value : vertex.x) value = value > kInputNoise / 10 ? value : 0;
  for (std::size_t at = 0; at < vertex.multipliers.size(); ++at) {
    const double gain = vertex.multipliers[at] * scale_for(rows[at].factors) / gain_scale;
    vertex.multipliers[at] = rows[at].equal ? gain : std::max(gain, 0.0);
  }
  return vertex;
}

}  // namespace astra::search::bandwidth
