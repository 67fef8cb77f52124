#pragma once

#include <optional>

#include "workloads/transformer/plan.hpp"

// From the time of one step to the length of a whole run, by Daly's formula. Runs can outlast what
// a `Time` holds, so their times are doubles.

namespace astra::workloads {

/// A whole training run. `run_keys()` says what each member means.
struct TrainingRun {
  double tokens = 1e12;
  // A forecast works out those of the next three that are not given.
  std::optional<double> failure_rate;
  std::optional<Time> checkpoint_time;
  std::optional<Time> restart_time;

  // These give the values for Daly's formula, with their defaults.
  [[nodiscard]] double failures() const { return failure_rate.value_or(0); }
  [[nodiscard]] Time checkpoint() const { return checkpoint_time.value_or(1min); }
  [[nodiscard]] Time restart() const { return restart_time.value_or(10min); }
  [[nodiscard]] bool has_usual_times() const { return checkpoint() == 1min && restart() == 10min; }

  friend bool operator==(const TrainingRun&, const TrainingRun&) = default;
};

[[nodiscard]] const Section<TrainingRun>& run_keys();

struct RunLength {
  double days = 0;
  double npu_hours = 0;
};

/// A run that checkpoints at the best interval, and restarts after each failure.
struct RunWithFailures {
  double seconds_between_failures = 0;  ///< The whole job's mean time between failures.
  double checkpoint_interval_seconds = 0;
  double goodput = 0;  ///< The share of the time that goes to steps which are kept.
  RunLength length;
};

struct RunEstimate {
  RunLength length;  ///< The run's length without failures or checkpoints.
  std::optional<RunWithFailures> with_failures;  ///< Present only if there is a failure rate.
};

/// The length of a run whose steps take `step`. Refuses one that fails too often ever to finish.
[[nodiscard]] RunEstimate estimate_run(const TrainingRun& run, const Plan& plan, Time step);

}  // namespace astra::workloads
