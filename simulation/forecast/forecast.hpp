#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/forecast/energy.hpp"
#include "simulation/forecast/options.hpp"
#include "simulation/forecast/remedies.hpp"
#include "simulation/forecast/runs.hpp"
#include "simulation/result.hpp"

// The forecast of a whole training run, with failures and checkpoints, from one simulated step.

namespace astra::simulation::forecast {

struct Forecast {
  Result step;
  RunModel model;  ///< Its `shrink.slowness` is not kept.
  /// Blocking, if the time of a checkpoint was given.
  CheckpointMethod method{};
  Bytes checkpoint_bytes;  ///< Zero if it is not known.
  Bandwidth storage_bandwidth;
  ByFailure parts{};  ///< The number of parts of each kind.
  bool replaces_racks = false;
  std::vector<RunOutcome> runs;  ///< Only the first few keep their `progress`.

  Percentiles goodput;
  Percentiles days;
  Percentiles interruptions;
  Percentiles steps;           ///< The steps that are kept. A shrunken job's steps count for less.
  Percentiles npus_in_repair;  ///< The most that are in repair at one time.
  ByLoss lost{};               ///< Mean shares of the time. With the goodput, they add up to one.
  ByFailure failures{};        ///< Mean counts.
  ByFailure lost_to{};         ///< Mean shares of the time.
  std::uint32_t spare_npus = 0;  ///< As the user gave them, or else enough for 19 runs in 20.
  std::optional<Bill> bill;      ///< The bill of the mean run, with those spares.
  std::vector<Remedy> remedies;

  std::vector<std::string> assumptions;  ///< A sentence for each.
  Warnings warnings;                     ///< These include the step's warnings.
};

/// Simulates the first job's step, and plays its run many times.
[[nodiscard]] Forecast make_forecast(const Settings& settings,
                                     const OnProgress& progress = no_progress);

}  // namespace astra::simulation::forecast
