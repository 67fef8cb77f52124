#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/model_step.hpp"
#include "simulation/settings/settings.hpp"
#include "workloads/workload.hpp"

namespace astra::simulation::forecast {

/// The first job alone on its NPUs, for the questions that a forecast asks the engine. They are
/// all asked of the flow backend, which is quick, and on which transfers share storage and links.
class PlacedStep {
 public:
  /// `model` is the job's, as it was planned; null if it runs a trace.
  PlacedStep(Settings settings, const PlannedModel* model, OnProgress progress);

  /// With that job alone, its plan as it was resolved, and usual host links and disks where the
  /// cluster gives none.
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const PlannedModel* model() const { return model_; }
  [[nodiscard]] const OnProgress& progress() const { return progress_; }
  [[nodiscard]] const topologies::Topology& topology() const { return *topology_; }
  [[nodiscard]] std::span<const NpuId> npus() const { return npus_; }  ///< By rank.

  /// The job's workload. A model's step is generated at the first call.
  [[nodiscard]] const workloads::Workload& workload();
  [[nodiscard]] double plain_seconds();
  /// The time of the job's own step with more slow links, and its NPUs at `speeds`. A passing fault
  /// changes no collective's algorithm. Calls in a row with the same links lower the step once.
  [[nodiscard]] double seconds_with(std::span<const topologies::LinkFault> links,
                                    std::span<const double> speeds);

  /// The time of a workload with the job's ranks. `settings` may differ from the job's own in
  /// anything but the network.
  [[nodiscard]] double play(const Settings& settings, const workloads::Workload& workload);

 private:
  struct PreparedStep;

  Settings settings_;
  const PlannedModel* model_;
  OnProgress progress_;
  std::shared_ptr<const topologies::Topology> topology_;
  std::vector<NpuId> npus_;
  std::optional<workloads::Workload> workload_;
  std::optional<double> plain_seconds_;
  std::shared_ptr<PreparedStep> prepared_;  ///< That of the last call of `seconds_with`.
};

}  // namespace astra::simulation::forecast
