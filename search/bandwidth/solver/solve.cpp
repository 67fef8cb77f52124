#include "search/bandwidth/solver/solve.hpp"

#include <algorithm>
#include <functional>

#include "astra_core/ids.hpp"
#include "search/bandwidth/solver/certificate.hpp"
#include "search/bandwidth/solver/diagnosis.hpp"
#include "search/bandwidth/solver/interior.hpp"
#include "search/bandwidth/solver/ipopt.hpp"
#include "search/bandwidth/solver/vertex.hpp"

namespace astra::search::bandwidth {
namespace {

constexpr double kWantedGap = 1e-9;
constexpr int kMostAttempts = 5;

/// One run of Ipopt. Its variables are the coordinates that can be above zero, and one for each
/// maximum, which is held above its pieces. All are scaled to be 1 at the start, as is the value.
class Attempt {
 public:
  Attempt(const ConvexForm& form, std::span<const Row> rows, std::span<const double> start)
      : form_{form},
        rows_{rows},
        start_{start},
        rates_{form.rates(start)},
        values_{form.problem.time.values(rates_, start.back())} {
    const Formula& formula = form.problem.time;
    ReciprocalProgram program{.variables = size32(values_)};
    for (const double coordinate : start) {
      variables_.push_back(coordinate > 0 ? program.variables++ : kNone);
    }
    program.objective = terms_of(formula.total, form.value(start));
    for (const Row& row : rows) program.limits.push_back(limit_of(row));
    for (std::uint32_t number = 0; number < values_.size(); ++number) {
      for (const Sum& piece : formula.maxima()[number]) {
        program.limits.push_back({terms_of(piece, values_[number])});
        program.limits.back().terms.push_back({.variable = number, .factor = -1});
      }
    }
    end_ = minimize(program);
  }

  [[nodiscard]] std::vector<double> point() const {
    std::vector<double> point{start_.begin(), start_.end()};
    for (std::size_t at = 0; at < point.size(); ++at) {
      if (variables_[at] != kNone) point[at] *= end_.x[variables_[at]];
    }
    return point;
  }

  /// Ipopt's multipliers add its rows up to a price for each coordinate, but only nearly to a valid
  /// one. A linear program finds the multipliers that cover those prices exactly.
  [[nodiscard]] Certificate certificate() const {
    Certificate certificate;
    std::vector<double> prices(start_.size());
    auto multiplier = end_.multipliers.begin();
    for (const Row& row : rows_) {
      const double weight = *multiplier++ / scale_of(row);
      for (std::size_t at = 0; at < prices.size(); ++at) prices[at] += weight * row.factors[at];
    }
    for (std::uint32_t at = 0; at < prices.size(); ++at) {
      if (!form_.matters(at) || !(prices[at] > 0)) prices[at] = 0;
    }
    certificate.multipliers = maximize(prices, form_.rows).multipliers;
    certificate.multipliers.resize(form_.rows.size());
    for (const std::vector<Sum>& pieces : form_.problem.time.maxima()) {
      certificate.weights.emplace_back(multiplier, multiplier + std::ssize(pieces));
      multiplier += std::ssize(pieces);
    }
    return certificate;
  }

 private:
  [[nodiscard]] std::vector<Term> terms_of(const Sum& sum, double scale) const {
    std::vector<Term> terms;
    terms.reserve(sum.bytes.size() + sum.maxima.size() + 2);
    if (sum.compute > 0)
      terms.push_back({.variable = variables_.back(),
                       .factor = sum.compute / start_.back() / scale,
                       .reciprocal = true});
    for (const auto& [dimension, bytes] : sum.bytes) {
      terms.push_back({.variable = variables_[dimension],
                       .factor = bytes / rates_[dimension] / scale,
                       .reciprocal = true});
    }
    for (const auto& [number, factor] : sum.maxima) {
      terms.push_back({.variable = number, .factor = factor * values_[number] / scale});
    }
    return terms;
  }

  [[nodiscard]] double scale_of(const Row& row) const {
    double largest = 0;
    for (std::size_t at = 0; at < start_.size(); ++at) {
      largest = std::max(largest, std::abs(row.factors[at] * start_[at]));
    }
    return largest;
  }

  [[nodiscard]] ReciprocalProgram::Limit limit_of(const Row& row) const {
    const double scale = scale_of(row);
    ReciprocalProgram::Limit limit{.most = row.limit / scale, .equal = row.equal};
    for (std::size_t at = 0; at < start_.size(); ++at) {
      const double factor = row.factors[at] * start_[at] / scale;
      if (factor != 0) limit.terms.push_back({.variable = variables_[at], .factor = factor});
    }
    return limit;
  }

  const ConvexForm& form_;
  std::span<const Row> rows_;
  std::span<const double> start_;
  Split rates_;
  std::vector<double> values_;            ///< The maxima's values at the start.
  std::vector<std::uint32_t> variables_;  ///< By coordinate.
  Iterate end_;
};

/// Lowers each bandwidth as far as it goes without slowing the step.
Split without_surplus(const Formula& formula, Split split) {
  const double allowed = formula.at(split) * (1 + 1e-14);
  for (std::uint32_t dimension = 0; dimension < split.size(); ++dimension) {
    double enough = formula.has_traffic(dimension) ? split[dimension] : 0;
    for (double too_little = 0; enough - too_little > 1e-13 * enough;) {
      split[dimension] = (too_little + enough) / 2;
      (formula.at(split) <= allowed ? enough : too_little) = split[dimension];
    }
    split[dimension] = enough;
  }
  return split;
}

/// Of the points that meet the rows, one whose bandwidths are nearest to `reference` in the L1
/// norm.
Vertex nearest_to(const Split& reference, const ConvexForm& form, std::vector<Row> rows) {
  std::vector<double> closeness(form.size());
  closeness.resize(form.size() + reference.size(), -1);
  for (std::size_t at = 0; at < reference.size(); ++at) {
    for (const double sign : {1, -1}) {
      Row& row = rows.emplace_back(Row{.factors = std::vector<double>(closeness.size()),
                                       .limit = sign * reference[at] / form.unit});
      row.factors[at] = sign;
      row.factors[form.size() + at] = -1;
    }
  }
  Vertex vertex = maximize(closeness, rows);
  if (!vertex.x.empty()) vertex.x.resize(form.size());
  return vertex;
}

/// The cheapest split that meets the constraints exactly and gives each dimension its need, or as
/// large a share of it as rounding leaves room for. Of several, it is the nearest to the reference
/// split.
Split cheapest_with(const ConvexForm& form, const Split& needs) {
  const Problem& problem = form.problem;
  const std::vector<double> share = unit_vector(form.size(), problem.size());
  std::vector<Row> rows = form.split_rows();
  for (std::size_t dimension = 0; dimension < needs.size(); ++dimension) {
    Row& row = rows.emplace_back(Row{share});
    row.factors.back() = needs[dimension] / form.unit;
    row.factors[dimension] = -1;
  }
  rows.push_back({.factors = share, .limit = 1});
  Vertex vertex = maximize(share, rows);
  if (vertex.x.empty()) return {};

  rows.back() = {.factors = share, .limit = vertex.x.back() * (1 - 1e-13), .equal = true};
  std::vector<double> costs = problem.prices();
  costs.push_back(0);
  std::vector<double> savings(costs.size());
  std::ranges::transform(costs, savings.begin(), std::negate{});
  if (Vertex cheaper = maximize(savings, rows); !cheaper.x.empty()) vertex = std::move(cheaper);

  rows.push_back({.factors = costs, .limit = dot(costs, vertex.x)});
  const Split reference = problem.reference_for(form.rates(vertex.x));
  if (Vertex nearer = nearest_to(reference, form, rows); !nearer.x.empty())
    vertex = std::move(nearer);
  return form.rates(vertex.x);
}

}  // namespace

Optimum solve(const Problem& problem) {
  const ConvexForm form{problem};
  require_optimum(form);
  const Interior interior = find_interior(form.size(), form.rows);

  // Ipopt's tolerance is absolute, so a second run, scaled at the first one's end, can do better.
  std::vector<double> start = interior.point;
  Optimum best{form.split_at(start)};
  double value = form.value(start);
  double bound = 0;
  for (int count = 0; count < kMostAttempts && best.gap > kWantedGap; ++count) {
    const Attempt attempt{form, interior.rows, start};
    const std::vector<double> point = attempt.point();
    if (!std::isfinite(form.value(point)) || !(point.back() > 0)) break;
    bound = std::max(bound, proven_bound(form, attempt.certificate()));
    const Split split = cheapest_with(form, without_surplus(problem.time, form.split_at(point)));
    if (!split.empty() && problem.allows(split)) {
      // On a tie the new split replaces the start, which may have a surplus.
      if (const double reached = form.value(form.point_at(split)); reached < value * (1 + 1e-11)) {
        value = reached;
        best.split = split;
      }
    }
    best.gap = std::abs(1 - (bound / value));
    for (std::uint32_t at = 0; at < start.size(); ++at) {
      if (form.matters(at)) start[at] = point[at];
    }
  }
  return best;
}

}  // namespace astra::search::bandwidth
