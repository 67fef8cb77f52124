#pragma once

#include "simulation/forecast/run_model.hpp"

// The choice of the checkpoint interval, by renewal theory.

namespace astra::simulation::forecast {

/// The goodput of an endless run that checkpoints at this interval, if it never waits for a repair
/// and nothing slows it. Without a lag, this is Daly's formula.
[[nodiscard]] double steady_goodput(const RunModel& model, double interval);

/// The shortest possible interval: the fewest whole steps in which a checkpoint becomes safe.
[[nodiscard]] double shortest_interval(const RunModel& model);

/// The interval of whole steps that gives most goodput, in seconds; `kNever` if nothing fails.
[[nodiscard]] double best_interval(const RunModel& model);

}  // namespace astra::simulation::forecast
