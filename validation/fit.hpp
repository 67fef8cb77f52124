#pragma once

#include <functional>
#include <span>
#include <vector>

// Fitting constants to measurements.

namespace astra::validation {

/// A constant to be fitted. It is above zero, and the fit works on its logarithm.
struct FitParameter {
  double prior = 1;  ///< Its value before any measurement is seen.
  double least = 0;
  double most = 1e300;
  /// A factor of e away from the prior adds the square of this to the loss.
  double prior_weight = 0.05;
};

struct FitOptions {
  /// The scale of the pseudo-Huber loss: a residual counts by its square up to about this, and only
  /// by its size beyond.
  double robust_scale = 0.05;
  /// The finite difference in a constant's logarithm from which the Jacobian is taken. It is wide,
  /// to see past the jumps that discrete choices make.
  double difference_step = 0.02;
  int most_rounds = 30;
  double tolerance = 1e-4;  ///< A round that takes less than this share off the loss is the last.
  std::vector<double> weights;  ///< One for each residual; all 1 if empty.
  std::vector<double> start;    ///< The values to start from; the priors if empty.
};

/// log(predicted / measured) of each measurement, given the constants.
using Residuals = std::function<std::vector<double>(std::span<const double> values)>;

/// The constants that minimise the robust loss plus the priors' terms, by the Levenberg-Marquardt
/// method on reweighted squares. A round calls `residuals_at` once for each constant, and a few
/// times more.
[[nodiscard]] std::vector<double> fit(std::span<const FitParameter> parameters,
                                      const Residuals& residuals_at,
                                      const FitOptions& options = {});

}  // namespace astra::validation
