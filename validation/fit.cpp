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

std::vector<double> fit(std::span<const FitParameter> parameters, const Residuals& residuals_at,
                        const FitOptions& options) {
  const ArrayXd prior = member_of_each(parameters, &FitParameter::prior).log();
  const ArrayXd least = member_of_each(parameters, &FitParameter::least).log();
  const ArrayXd most = member_of_each(parameters, &FitParameter::most).log();
  const ArrayXd prior_precision = member_of_each(parameters, &FitParameter::prior_weight).square();
  const auto evaluate = [&](const ArrayXd& logs) {
    return as_array(residuals_at(exponentials(logs)));
  };

  ArrayXd at = options.start.empty() ? prior : ArrayXd{as_array(options.start).log()};
  at = at.max(least).min(most);
  ArrayXd residuals = evaluate(at);
  const ArrayXd weights =
      options.weights.empty() ? ArrayXd::Ones(residuals.size()) : as_array(options.weights);
  const double scale = options.robust_scale;
  const auto softened = [&](const ArrayXd& of) -> ArrayXd {
    return (1 + (of / scale).square()).sqrt();
  };
  const auto loss = [&](const ArrayXd& logs, const ArrayXd& of) {
    return (2 * scale * scale * (weights * (softened(of) - 1)).sum()) +
           (prior_precision * (logs - prior).square()).sum();
  };

  double damping = 1e-3;
  for (int round = 0; round < options.most_rounds; ++round) {
    Eigen::MatrixXd jacobian(residuals.size(), at.size());
    for (Eigen::Index index = 0; index < at.size(); ++index) {
      const double step = at[index] + options.difference_step > most[index]
                              ? -options.difference_step
                              : options.difference_step;
      ArrayXd moved = at;
      moved[index] += step;
      jacobian.col(index) = (evaluate(moved) - residuals) / step;
    }
    const Eigen::MatrixXd weighted =
        (jacobian.array().colwise() * (weights / softened(residuals))).transpose();
    Eigen::MatrixXd curvature = weighted.lazyProduct(jacobian);
    ArrayXd gradient =
        weighted.lazyProduct(residuals.matrix()).array() + (prior_precision * (at - prior));
    for (Eigen::Index index = 0; index < at.size(); ++index) {
      // A constant that presses against its limit stays there, and the others move without it.
      if (gradient[index] > 0 ? at[index] <= least[index] : at[index] >= most[index]) {
        curvature.row(index).setZero();
        curvature.col(index).setZero();
        gradient[index] = 0;
      }
      curvature(index, index) += prior_precision[index] + 1e-12;
    }

    const double before = loss(at, residuals);
    for (int attempt = 0; attempt < 6; ++attempt, damping *= 8) {
      Eigen::MatrixXd damped = curvature;
      damped.diagonal() *= 1 + damping;
      const Eigen::VectorXd step = damped.ldlt().solve(gradient.matrix());
      const ArrayXd next = (at - step.array().max(-1).min(1)).max(least).min(most);
      const ArrayXd next_residuals = evaluate(next);
      if (loss(next, next_residuals) < before) {
        at = next;
        residuals = next_residuals;
        damping /= 4;
        break;
      }
    }
    if (loss(at, residuals) >= before * (1 - options.tolerance)) break;
  }
  return exponentials(at);
}

}  // namespace astra::validation
