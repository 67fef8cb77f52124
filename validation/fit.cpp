#include "validation/fit.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

namespace astra::validation {
namespace {

using Eigen::ArrayXd;

ArrayXd as_array(const std::vector<double>& values) {
  return ArrayXd::Map(values.data(), std::ssize(values));
}

std::vector<double> exponentials(const ArrayXd& logs) {
  std::vector<double> values(logs.begin(), logs.end());
  for (double& value : values) value = std::exp(value);
  return values;
}

ArrayXd member_of_each(std::span<const FitParameter> parameters, double FitParameter::* member) {
  ArrayXd values(std::ssize(parameters));
  std::ranges::transform(parameters, values.begin(), [&](const auto& one) { return one.*member; });
  return values;
}

}  // namespace

std::vector<double> fit(std::span<const FitParameter> parameters, const Residuals& residuals,
                        const FitOptions& options) {
  const ArrayXd prior = member_of_each(parameters, &FitParameter::prior).log();
  const ArrayXd least = member_of_each(parameters, &FitParameter::least).log();
  const ArrayXd most = member_of_each(parameters, &FitParameter::most).log();
  const ArrayXd stiffness = member_of_each(parameters, &FitParameter::pull).square();
  const auto evaluate = [&](const ArrayXd& logs) {
    return as_array(residuals(exponentials(logs)));
  };

  ArrayXd at = options.start.empty() ? prior : ArrayXd{as_array(options.start).log()};
  at = at.max(least).min(most);
  ArrayXd misses = evaluate(at);
  const ArrayXd weights =
      options.weights.empty() ? ArrayXd::Ones(misses.size()) : as_array(options.weights);
  const double scale = options.robust_scale;
  const auto softened = [&](const ArrayXd& of) -> ArrayXd {
    return (1 + (of / scale).square()).sqrt();
  };
  const auto loss = [&](const ArrayXd& logs, const ArrayXd& of) {
    return (2 * scale * scale * (weights * (softened(of) - 1)).sum()) +
           (stiffness * (logs - prior).square()).sum();
  };

  double damping = 1e-3;
  for (int round = 0; round < options.most_rounds; ++round) {
    Eigen::MatrixXd slopes(misses.size(), at.size());
    for (Eigen::Index index = 0; index < at.size(); ++index) {
      const double step = at[index] + options.probe > most[index] ? -options.probe : options.probe;
      ArrayXd moved = at;
      moved[index] += step;
      slopes.col(index) = (evaluate(moved) - misses) / step;
    }
    const Eigen::MatrixXd weighted =
        (slopes.array().colwise() * (weights / softened(misses))).transpose();
    Eigen::MatrixXd curvature = weighted.lazyProduct(slopes);
    ArrayXd gradient = weighted.lazyProduct(misses.matrix()).array() + (stiffness * (at - prior));
    for (Eigen::Index index = 0; index < at.size(); ++index) {
      // A constant that presses against its limit stays there, and the others move without it.
      if (gradient[index] > 0 ? at[index] <= least[index] : at[index] >= most[index]) {
        curvature.row(index).setZero();
        curvature.col(index).setZero();
        gradient[index] = 0;
      }
      curvature(index, index) += stiffness[index] + 1e-12;
    }

    const double before = loss(at, misses);
    for (int attempt = 0; attempt < 6; ++attempt, damping *= 8) {
      Eigen::MatrixXd damped = curvature;
      damped.diagonal() *= 1 + damping;
      const Eigen::VectorXd step = damped.ldlt().solve(gradient.matrix());
      const ArrayXd next = (at - step.array().max(-1).min(1)).max(least).min(most);
      const ArrayXd next_misses = evaluate(next);
      if (loss(next, next_misses) < before) {
        at = next;
        misses = next_misses;
        damping /= 4;
        break;
      }
    }
    if (loss(at, misses) >= before * (1 - options.tolerance)) break;
  }
  return exponentials(at);
}

}  // namespace astra::validation
