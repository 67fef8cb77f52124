#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>

#include "astra_core/ids.hpp"
#include "simulation/forecast/fleet.hpp"

// All that is needed to play a long run, once the engine has given its times. A run can outlast
// what a `Time` holds, so these are seconds. Work is counted in the seconds that it takes at the
// pace of the plain step.

namespace astra::simulation::forecast {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kDay = 86'400;
constexpr double kYear = 365 * kDay;

struct CheckpointCost {
  double stall = 0;  ///< What training loses to each checkpoint.
  /// From the end of the stall until the checkpoint is safe. Training goes on.
  double lag = 0;
  double read = 0;  ///< The time to read the checkpoint at a restart.
};

/// If checkpoints stay on the servers: the rarer copies in shared storage, which are needed once a
/// server's part is lost.
struct DurableCopies {
  double interval = 0;  ///< The work between two; zero if there are none.
  CheckpointCost cost;
  /// A part is lost only if a server and its neighbour both fail.
  bool only_for_pairs = false;
};

/// What is taken out for repair, and replaced from the spares, is a unit: a server or a rack.
struct RepairModel {
  std::uint32_t units = 1;       ///< The units that have a rank.
  std::uint32_t unit_npus = 1;   ///< The NPUs in a unit.
  std::uint32_t unit_ranks = 1;  ///< The NPUs in a unit that have a rank.
  /// A unit's idle servers, which are used before the unit is replaced.
  std::uint32_t idle_servers = 0;
  std::uint32_t spares = 0;  ///< In units.
  double time = 0;           ///< The seconds of a repair.
};

/// How far a job can go on without some of its data-parallel replicas.
struct ShrinkModel {
  std::uint32_t parts = 1;  ///< The job drops one part at a time: a replica, or a few.
  std::uint32_t part_ranks = 1;
  std::uint32_t most_dropped = 0;
  /// The time of a step without so many parts, over that of the whole job's. It may be called from
  /// several threads.
  std::function<double(std::uint32_t dropped)> slowness;
};

/// The faults that slow the job. All of one kind count as alike.
enum class SlowKind : std::uint8_t { straggler, npu_link, switch_link };
constexpr std::size_t kSlowKinds = 3;

/// The kinds that are present, a bit for each.
using SlowState = std::uint32_t;
constexpr SlowState kSlowStates = 1U << kSlowKinds;

struct SlowModel {
  std::array<double, kSlowKinds> per_second{};
  std::array<double, kSlowKinds> duration{};  ///< The mean duration.
  /// By `SlowState`: the time of a step, over that of the plain one.
  std::array<double, kSlowStates> slowness{1, 1, 1, 1, 1, 1, 1, 1};
};

/// A job's long run: its length, its faults, its checkpoints and its recovery.
struct RunModel {
  double step = 0;
  double loading_slowness = 1;  ///< A step that also reads its data, over the plain one.
  // The run ends at the first of these.
  double seconds = kNever;
  double work = kNever;

  ByFailure failures_per_second{};
  SlowModel slow;

  double interval = kNever;  ///< The training time between two checkpoints.
  CheckpointCost checkpoint;
  DurableCopies durable;

  double detection = 0;
  double swap = 0;
  double launch = 0;
  RepairModel repair;
  ShrinkModel shrink;

  [[nodiscard]] double failure_rate() const {
    return std::accumulate(failures_per_second.begin(), failures_per_second.end(), 0.0);
  }
};

/// Whether the failure takes a server out for repair. After the other kinds, a restart is enough.
[[nodiscard]] constexpr bool takes_server(FailureKind kind) {
  return kind == FailureKind::npu || kind == FailureKind::memory || kind == FailureKind::server ||
         kind == FailureKind::nic;
}

}  // namespace astra::simulation::forecast
