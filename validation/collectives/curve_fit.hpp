#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/parallel.hpp"
#include "collectives/nccl/constants.hpp"
#include "validation/collectives/curve.hpp"
#include "validation/fit.hpp"

namespace astra::validation::curves {

/// A constant of a cluster that a fit may change.
struct Knob {
  std::string key;  ///< Its key in a cluster file.
  FitParameter parameter;
  std::function<void(simulation::Cluster&, double)> set;
  std::function<std::string(double)> format;
  std::vector<bool> curves;  ///< Whether each curve's cluster has it. All do if this is empty.
};

/// The NCCL model's constant `nccl::kConstants[index]`, with a prior weight that suits its unit.
[[nodiscard]] Knob nccl_knob(std::size_t index, double prior);

/// Fits knobs to curves, by a robust loss on the logarithm of time. Each curve counts the same.
class CurveFit {
 public:
  /// Finds out which knobs move which points, so that a column of the Jacobian needs only
  /// those points simulated.
  CurveFit(std::span<const Curve> curves, std::vector<Knob> knobs, unsigned threads,
           const OnProgress& progress = no_progress);

  [[nodiscard]] const std::vector<Knob>& knobs() const { return knobs_; }

  struct Request {
    unsigned threads = 1;
    int most_rounds = 30;
    std::vector<double> start;    ///< The values to start from; the priors if empty.
    std::size_t omitted = kNone;  ///< The curve to leave out of the fit, for cross-validation.
    std::vector<bool> held;  ///< Whether each knob is held at its prior. None is if this is empty.
    OnProgress progress = no_progress;
  };
  /// A value for each knob. One that moves none of the points keeps its prior.
  [[nodiscard]] std::vector<double> fit(const Request& request) const;

  /// The curve's settings with the knobs at these values.
  [[nodiscard]] simulation::Settings settings_of(std::size_t curve,
                                                 std::span<const double> values) const;

 private:
  using Points = std::vector<std::uint32_t>;
  class ResidualCache;

  std::span<const Curve> curves_;
  std::vector<Knob> knobs_;
  std::vector<std::vector<Points>> moved_;  ///< The points that each knob moves on each curve.
};

}  // namespace astra::validation::curves
