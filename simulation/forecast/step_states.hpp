#pragma once

#include <array>
#include <optional>

#include "simulation/forecast/placed_step.hpp"
#include "simulation/forecast/run_model.hpp"

// The time of a step on a cluster with faults, as the engine plays it. Each is remembered.

namespace astra::simulation::forecast {

/// One NPU in the middle of the job stands for every straggler. Its own optical link stands for
/// all that end at an NPU, and one further along its route for all between switches.
class SlowSteps {
 public:
  /// Keeps a reference to the step. The speeds of the faults are those of its cluster.
  explicit SlowSteps(PlacedStep& step);

  /// Whether the job depends on a part of this kind.
  [[nodiscard]] bool has(SlowKind kind) const;
  /// The time of a step, over that of the plain one. The state has only such kinds.
  [[nodiscard]] double slowness(SlowState state);

 private:
  void find_links();

  PlacedStep& step_;
  NpuId straggler_;
  std::array<std::optional<topologies::LinkFault>, kSlowKinds> links_;
  std::array<std::optional<double>, kSlowStates> known_;
};

/// How a model's job goes on with fewer replicas, each with its batch as before. It keeps
/// `least_share` of them, and as many as its shards need to fit in memory. The result refers to
/// `step`. Counts of dropped replicas up to the same power of two are taken as alike.
[[nodiscard]] ShrinkModel shrink_model(PlacedStep& step, double least_share);

}  // namespace astra::simulation::forecast
