#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "astra_core/names.hpp"

// What a buyer wants of a cluster, and may spend on it.

namespace astra::search::design {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// What a search minimises: a weighted time, or that time multiplied by the cost or the power.
enum class Objective : std::uint8_t { step_time, time_to_train, perf_per_cost, perf_per_watt };

constexpr auto kObjectives = std::to_array<Named<Objective>>({
    {"step-time", Objective::step_time},
    {"time-to-train", Objective::time_to_train},
    {"perf-per-cost", Objective::perf_per_cost},
    {"perf-per-watt", Objective::perf_per_watt},
    {"perf", Objective::step_time},
    {"perf-per-dollar", Objective::perf_per_cost},
});

/// Whether more hardware counts against a design even within the limits.
[[nodiscard]] constexpr bool is_efficiency(Objective objective) {
  return objective == Objective::perf_per_cost || objective == Objective::perf_per_watt;
}

/// How designs are compared.
struct Measure {
  Objective objective = Objective::step_time;
  std::vector<double> weights;  ///< By workload. A workload of weight 0 is not simulated.

  /// This measure without its factor of cost or power.
  [[nodiscard]] Measure time_alone() const {
    return {.objective = is_efficiency(objective) ? Objective::step_time : objective,
            .weights = weights};
  }
};

/// The objective of a search, and its limits.
struct Goal {
  Measure measure;
  double budget = kUnlimited;     ///< In dollars.
  double power = kUnlimited;      ///< In watts.
  std::vector<std::string> free;  ///< The dimensions whose bandwidth may take any value.

  [[nodiscard]] bool has_limit() const { return budget < kUnlimited || power < kUnlimited; }
};

}  // namespace astra::search::design
