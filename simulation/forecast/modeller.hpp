#pragma once

#include <optional>

#include "simulation/forecast/checkpoint_times.hpp"
#include "simulation/forecast/fault_census.hpp"
#include "simulation/forecast/step_states.hpp"

namespace astra::simulation::forecast {

/// What a forecast may vary without placing the job anew. The speeds of faults, the sizes of
/// servers and racks, the spare unit and all sizes in bytes must stay as the settings have them.
struct RunChoices {
  ForecastOptions options;
  Fleet fleet;
  workloads::TrainingRun run;
  double storage_speed = 1;  ///< Multiplies the bandwidths of shared storage.
};

[[nodiscard]] RunChoices choices_of(const Settings& settings);

/// The step that a forecast starts from.
struct KnownStep {
  const PlannedModel* model = nullptr;  ///< Null for a trace.
  topologies::NetworkSpec in_use;
  Time time{};
};

/// Makes a `RunModel` of a job for any `RunChoices`. It asks the engine for each time only once.
class RunModeller {
 public:
  /// The step's model must outlive the modeller, which must outlive the models that it makes.
  /// Without `plays_steps`, nothing slows a step, and only a checkpoint's own transfers are played.
  RunModeller(const Settings& settings, const KnownStep& step, bool plays_steps,
              const OnProgress& progress = no_progress);
  RunModeller(const RunModeller&) = delete;
  RunModeller& operator=(const RunModeller&) = delete;

  [[nodiscard]] RunModel model(const RunChoices& choices);

  [[nodiscard]] const FaultCensus& census() const { return census_; }
  /// The cluster, with the bandwidths that were assumed.
  [[nodiscard]] const Cluster& cluster() const { return step_.settings().cluster; }
  /// Zero for a trace whose checkpoint is not given.
  [[nodiscard]] Bytes checkpoint_bytes() const { return checkpoint_bytes_; }
  [[nodiscard]] Bytes largest_shard() const { return times_.largest_shard(); }
  [[nodiscard]] bool can_shrink() const;

 private:
  void set_length(const RunChoices& choices, RunModel& model) const;
  void set_faults(const RunChoices& choices, RunModel& model);
  void set_slowness(SlowModel& slow);
  void set_recovery(const RunChoices& choices, RunModel& model);
  void set_checkpoints(const RunChoices& choices, RunModel& model);

  double seconds_;
  bool plays_steps_;
  PlacedStep step_;
  FaultCensus census_;
  Bytes checkpoint_bytes_;
  CheckpointTimes times_;
  SlowSteps slow_steps_;
  std::optional<ShrinkModel> shrink_;
};

/// Roughly, the failures and slow faults of one run; infinite if the run would never end.
[[nodiscard]] double faults_of_a_run(const RunModel& model);

}  // namespace astra::simulation::forecast
