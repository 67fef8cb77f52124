#pragma once

#include <functional>
#include <span>
#include <vector>

// Fitting constants to measurements.

namespace astra::validation {

/// A constant above zero. It is fitted as its logarithm.
struct FitParameter {
  double prior = 1;  ///< Its default, toward which it is pulled.
  double least = 0;
  double most = 1e300;
  /// To move it by a factor of e costs as much as a residual of this size does by its square.
  double pull = 0.05;
};

struct FitOptions {
  /// A residual counts by its square up to about here, and only by its size beyond.
  double robust_scale = 0.05;
  /// Of a logarithm, for slopes. It is wide, to see past the steps that discrete choices make.
  double probe = 0.02;
  int most_rounds = 30;
  double tolerance = 1e-4;  ///< A round that takes less than this share off the loss is the last.
  std::vector<double> weights;  ///< One for each residual; all 1 if empty.
  std::vector<double> start;    ///< The priors if empty.
};

/// log(predicted / measured) of each measurement, given the constants.
using Residuals = std::function<std::vector<double>(std::span<const double> values)>;

/// The constants that make the robust loss and the pulls least, by Levenberg and Marquardt's method
/// on reweighted squares. A round calls `residuals` once for each constant, and a few times more.
[[nodiscard]] std::vector<double> fit(std::span<const FitParameter> parameters,
                                      const Residuals& residuals, const FitOptions& options = {});

}  // namespace astra::validation
