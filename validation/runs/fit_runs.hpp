#pragma once

#include <memory>
#include <span>
#include <vector>

#include "validation/runs/knobs.hpp"
#include "validation/runs/measured_runs.hpp"

namespace astra::validation::runs {

/// One value of a knob, which some runs share.
struct Constant {
  const Knob* knob = nullptr;
  double prior = 0;   ///< What it is taken to be before any run is seen,
  double spread = 0;  ///< and the standard deviation of its logarithm then.
  double value = 0;
  std::vector<std::size_t> runs;
};

/// Fits constants to step times by Gauss and Newton's method. Simulation is too costly to search
/// with, so each run has a local model, from one simulation and a slope for each constant that
/// acts on it. A copy goes on from the same models, which makes a second fit cheap.
class RunFit {
 public:
  /// Simulates each run under the constants' values, and takes its slopes. `noise` is the error
  /// that is left in a run that is well predicted. It keeps a reference to the runs.
  RunFit(std::span<const MeasuredRun> runs, std::vector<Constant> constants, double noise,
         unsigned threads, OnProgress progress);

  /// Fits the local models, simulates again the runs that this has moved, and repeats until it
  /// moves none. A run of weight zero has no say.
  void fit(std::span<const double> weights);
  /// Takes the slopes again of the runs that a fit has moved far. Returns whether there were any.
  bool renew_slopes();
  /// Makes the predictions of these runs those of a simulation under the present values.
  void simulate(std::span<const std::size_t> runs);

  [[nodiscard]] std::span<const Constant> constants() const { return constants_; }
  /// The run's own settings, with the present values.
  [[nodiscard]] simulation::Settings settings(std::size_t run) const;
  /// As last simulated.
  [[nodiscard]] const Prediction& prediction(std::size_t run) const {
    return *models_[run].prediction;
  }
  /// By the local model, under the present values.
  [[nodiscard]] double estimate(std::size_t run) const { return estimate(run, values()); }

 private:
  struct Term {
    std::size_t constant = 0;
    double anchor = 0;     ///< The value at which its slope was taken,
    double simulated = 0;  ///< and that at which the run was last simulated.
    double share = 0;      ///< Of the time at the anchor, that grows with the constant's cost.
  };
  struct LocalModel {
    std::vector<Term> terms;
    std::shared_ptr<const Prediction> prediction;
    double anchor_seconds = 0;  ///< So that the model agrees with the last simulation.
  };

  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] double estimate(std::size_t run, std::span<const double> values) const;
  /// The shares of the time that have changed hands since the values were these, summed.
  [[nodiscard]] double drift(std::size_t run, double Term::* since) const;
  void simulate(std::size_t run);
  void take_slopes(std::size_t run);
  void for_each(std::span<const std::size_t> runs, void (RunFit::*work)(std::size_t));

  std::span<const MeasuredRun> runs_;
  std::vector<Constant> constants_;
  std::vector<LocalModel> models_;
  double noise_;
  unsigned threads_;
  OnProgress progress_;
};

/// 0, 1, 2 and so on.
[[nodiscard]] std::vector<std::size_t> every_index(std::size_t count);

}  // namespace astra::validation::runs
