#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "astra_core/names.hpp"
#include "astra_core/units.hpp"

// How a long run is managed. `forecast_section()` says what each member means.

namespace astra::simulation {

struct Settings;

enum class CheckpointMethod : std::uint8_t {
  blocking,    ///< Training waits until shared storage has it all.
  background,  ///< Training waits for the copy to the hosts, which then write to shared storage.
  local,       ///< As `background`, but each server writes to its own disks.
  neighbour,   ///< As `background`, but each server sends its copy to the next one's memory.
};

constexpr auto kCheckpointMethods = std::to_array<Named<CheckpointMethod>>({
    {"blocking", CheckpointMethod::blocking},
    {"background", CheckpointMethod::background},
    {"local", CheckpointMethod::local},
    {"neighbour", CheckpointMethod::neighbour},
    {"neighbor", CheckpointMethod::neighbour},
    {"async", CheckpointMethod::background},
});

/// What the job does when it has lost a server.
enum class RecoveryPolicy : std::uint8_t {
  wait,    ///< It waits for the repair.
  swap,    ///< It takes a spare, and waits if there is none.
  shrink,  ///< It takes a spare, and goes on with fewer replicas if there is none.
};

constexpr auto kRecoveryPolicies = std::to_array<Named<RecoveryPolicy>>({
    {"wait", RecoveryPolicy::wait},
    {"swap", RecoveryPolicy::swap},
    {"shrink", RecoveryPolicy::shrink},
});

enum class SpareUnit : std::uint8_t { automatic, server, rack };

constexpr auto kSpareUnits = std::to_array<Named<SpareUnit>>({
    {"auto", SpareUnit::automatic},
    {"server", SpareUnit::server},
    {"rack", SpareUnit::rack},
});

/// As a count of spares: as many as the run turns out to need.
constexpr std::uint32_t kEnoughSpares = UINT32_MAX;

/// The training between two checkpoints, as a time or as a number of steps. The other is zero.
struct CheckpointInterval {
  Time time{};
  std::int64_t steps = 0;

  [[nodiscard]] double seconds(double step_seconds) const {
    return to_seconds(time) + (static_cast<double>(steps) * step_seconds);
  }
};

struct ForecastOptions {
  std::optional<double> days;
  std::optional<double> steps;
  std::uint32_t runs = 1000;

  CheckpointMethod checkpoint = CheckpointMethod::background;
  std::optional<CheckpointInterval> checkpoint_interval;
  std::optional<Bytes> checkpoint_size;
  Time checkpoint_overhead = 1s;
  std::optional<CheckpointInterval> durable_interval;
  Bytes data_per_step;

  RecoveryPolicy policy = RecoveryPolicy::swap;
  std::optional<std::uint32_t> spares;  ///< In NPUs. By default enough under swap, and else none.
  SpareUnit spare_unit = SpareUnit::automatic;
  Time repair_time = 24h;
  Time detection_time = 3min;
  Time swap_time = 2min;
  Time launch_time = 5min;
  double least_replicas = 0.5;
};

/// The settings' options, or the defaults.
[[nodiscard]] const ForecastOptions& forecast_options_of(const Settings& settings);

}  // namespace astra::simulation
