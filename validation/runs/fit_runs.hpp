#pragma once

#include <memory>
#include <span>
#include <vector>

#include "validation/runs/knobs.hpp"
#include "validation/runs/measured_runs.hpp"

namespace astra::validation::runs {

/// A constant to be fitted: one value of a knob, which some runs share.
struct Constant {
  const Knob* knob = nullptr;
  double prior = 0;   ///< Its value before any run is seen.
  double spread = 0;  ///< The standard deviation of the prior's logarithm.
  double value = 0;
  std::vector<std::size_t> runs;
};

/// Fits constants to step times by the Gauss-Newton method. Simulation is too costly to search
/// with, so each run has a local model, made of one simulation and the run's row of the Jacobian. A
/// copy goes on from the same models, which makes cross-validation cheap.
class RunFit {
 public:
  /// Simulates each run under the constants' values, and takes the Jacobian. `noise` is the error
  /// that is left in a run that is well predicted. It keeps a reference to the runs.
  RunFit(std::span<const MeasuredRun> runs, std::vector<Constant> constants, double noise,
         unsigned threads, OnProgress progress);

  /// Fits the local models, simulates again the runs that this has moved, and repeats until it
  /// moves none. A run of weight zero is omitted from the fit.
  void fit(std::span<const double> weights);
  /// Takes the Jacobian again for the runs that a fit has moved far. Returns whether there were
  /// any.
  bool renew_jacobian();
  /// Makes the predictions of these runs those of a simulation under the present values.
  void simulate(std::span<const std::size_t> runs);

  [[nodiscard]] std::span<const Constant> constants() const { return constants_; }
  /// The run's own settings, with the present values.
  [[nodiscard]] simulation::Settings settings(std::size_t run) const;
  /// The run's prediction when it was last simulated.
  [[nodiscard]] const Prediction& prediction(std::size_t run) const {
    return *models_[run].prediction;
  }
  /// The run's seconds by its local model, under the present values.
  [[nodiscard]] double estimate(std::size_t run) const { return estimate(run, values()); }

 private:
  /// One constant's part in a run's local model: an entry of the Jacobian.
  struct Term {
    std::size_t constant = 0;
    double anchor = 0;     ///< The constant's value when the entry was taken.
    double simulated = 0;  ///< Its value when the run was last simulated.
    double share = 0;      ///< The share of the run's time there that grows with its cost.
  };
  struct LocalModel {
    std::vector<Term> terms;
    std::shared_ptr<const Prediction> prediction;
    double anchor_seconds = 0;  ///< Scales the model to agree with the last simulation.
  };

  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] double estimate(std::size_t run, std::span<const double> values) const;
  /// How far the constants have moved the run from the values in `since`: the sum of their
  /// effects, each as a share of its time and without its sign.
  [[nodiscard]] double drift(std::size_t run, double Term::* since) const;
  void simulate(std::size_t run);
  void take_jacobian_row(std::size_t run);
  void for_each(std::span<const std::size_t> runs, void (RunFit::*work)(std::size_t));

  std::span<const MeasuredRun> runs_;
  std::vector<Constant> constants_;
  std::vector<LocalModel> models_;
  double noise_;
  unsigned threads_;
  OnProgress progress_;
};

/// The indices from 0 to `count` - 1.
[[nodiscard]] std::vector<std::size_t> every_index(std::size_t count);

}  // namespace astra::validation::runs
