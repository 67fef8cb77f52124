#include "search/bandwidth/solver/certificate.hpp"

#include <algorithm>

namespace astra::search::bandwidth {
namespace {

/// A maximum is at least any mean of its pieces. With each replaced by that, the form's value is
/// the sum of a[j] / z[j]; this gives a.
std::vector<double> mean_numerators(const ConvexForm& form, const Certificate& certificate) {
  const Formula& formula = form.problem.time;
  Sum mean = formula.total;
  while (!mean.maxima.empty()) {
    const auto last = mean.maxima.extract(std::prev(mean.maxima.end()));
    const std::vector<double>& weights = certificate.weights[last.key()];
    double whole = 0;
    for (const double weight : weights) whole += std::max(weight, 0.0);
    for (std::size_t piece = 0; piece < weights.size(); ++piece) {
      if (!(weights[piece] > 0)) continue;
      mean.add(formula.maxima()[last.key()][piece], last.mapped() * weights[piece] / whole);
    }
  }
  std::vector<double> numerators(form.size());
  for (const auto& [dimension, bytes] : mean.bytes) numerators[dimension] = bytes / form.unit;
  numerators.back() = mean.compute;
  return numerators;
}

}  // namespace

// The multipliers add the rows up to q . z <= e. If q >= 0, then by Cauchy and Schwarz the sum of
// a[j] / z[j] is at least (the sum of sqrt(a[j] q[j]))^2 / e.
double proven_bound(const ConvexForm& form, const Certificate& certificate) {
  constexpr double kRounding = 1e-13;
  std::vector<double> q(form.size());
  double e = 0;
  double largest_term = 0;
  for (std::size_t index = 0; index < form.rows.size(); ++index) {
    const Row& row = form.rows[index];
    const double multiplier = certificate.multipliers[index];
    if (multiplier < 0 && !row.equal) return 0;
    e += multiplier * row.limit;
    for (std::size_t at = 0; at < q.size(); ++at) {
      q[at] += multiplier * row.factors[at];
      largest_term = std::max(largest_term, std::abs(multiplier * row.factors[at]));
    }
  }
  if (!(e > 0) || std::ranges::min(q) < -kRounding * largest_term) return 0;

  const std::vector<double> a = mean_numerators(form, certificate);
  double roots = 0;
  for (std::size_t at = 0; at < q.size(); ++at) roots += std::sqrt(a[at] * std::max(q[at], 0.0));
  return roots * roots / e;
}

}  // namespace astra::search::bandwidth
