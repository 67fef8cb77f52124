#pragma once

#include "astra_core/units.hpp"

namespace astra::topologies {
struct NetworkSpec;
}

namespace astra::simulation {

struct PlannedModel;
struct Settings;

/// The means of a forecast. If the run would never end, its goodput is zero and the rest infinite.
struct ExpectedRun {
  double goodput = 0;
  double days = 0;
  double interruptions = 0;
};

/// A quick forecast of the first job, whose plan and step time are known, for comparing clusters.
/// The engine plays a checkpoint's transfers and no step, so this omits faults that only slow the
/// job, and contention between checkpoints and training. `in_use` is the part of the network that
/// has ranks. Every call draws the same failures, so like clusters get like answers.
[[nodiscard]] ExpectedRun expected_run(const Settings& settings, const PlannedModel& model,
                                       const topologies::NetworkSpec& in_use, Time step);

}  // namespace astra::simulation
