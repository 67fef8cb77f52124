#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "simulation/forecast/run_model.hpp"

// One long run, with faults that are drawn at random.

namespace astra::simulation::forecast {

/// Where a run's time goes, apart from the work that it keeps.
enum class Loss : std::uint8_t {
  checkpoints,
  lost_work,
  detection,
  repair,  ///< The wait for a repair.
  restart,
  fewer_replicas,
  stragglers,
  flaps,
  data_loading,
};

constexpr auto kLosses = std::to_array<Named<Loss>>({
    {"checkpoints", Loss::checkpoints},
    {"lost_work", Loss::lost_work},
    {"detection", Loss::detection},
    {"repair", Loss::repair},
    {"restart", Loss::restart},
    {"fewer_replicas", Loss::fewer_replicas},
    {"stragglers", Loss::stragglers},
    {"flaps", Loss::flaps},
    {"data_loading", Loss::data_loading},
});

/// By `Loss`.
using ByLoss = std::array<double, kLosses.size()>;

struct WorkAtTime {
  double seconds = 0;
  double work = 0;
};

/// What happened in one run.
struct RunOutcome {
  double seconds = 0;  ///< The work and the losses add up to this.
  double work = 0;     ///< The work that was kept.
  ByLoss lost{};
  ByFailure failures{};
  ByFailure lost_to{};  ///< The time lost to each kind of failure, from lost work to restart.
  std::uint32_t most_away = 0;  ///< The most units that were in repair at one time.
  /// The corners of the curve of work over time, if they were asked for. They cover no more than
  /// the first 65,536 failures.
  std::vector<WorkAtTime> progress;

  [[nodiscard]] double goodput() const { return work / seconds; }
  [[nodiscard]] double interruptions() const {
    return std::accumulate(failures.begin(), failures.end(), 0.0);
  }
};

/// Plays one run. Runs with the same seed and number have the same failures, as far as their models
/// allow, so that a difference between two models shows in few runs.
[[nodiscard]] RunOutcome play_run(const RunModel& model, std::uint64_t seed, std::uint32_t number,
                                  bool keeps_progress = false);

}  // namespace astra::simulation::forecast
