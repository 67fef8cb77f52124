#pragma once

#include <optional>

#include "search/bandwidth/problem/formula.hpp"
#include "simulation/load_job.hpp"
#include "simulation/lowering/lower.hpp"

namespace astra::search::bandwidth {

/// Jobs that are loaded and placed once, and then simulated at any split, on any thread.
class Testbed {
 public:
  /// If `first` is given, it replaces the workload that the first job names.
  Testbed(simulation::Settings settings, std::optional<workloads::Workload> first,
          Warnings& warnings);
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;

  [[nodiscard]] const simulation::Settings& settings() const { return settings_; }
  [[nodiscard]] const simulation::PlacedJob& first_job() const { return placed_.front(); }
  [[nodiscard]] const std::optional<simulation::PlannedModel>& model() const {
    return loaded_.front().model;
  }

  /// The first job's simulated time at this split.
  [[nodiscard]] Time time_at(const Split& split, Warnings& warnings) const;

 private:
  simulation::Settings settings_;
  std::vector<simulation::LoadedJob> loaded_;
  std::vector<simulation::PlacedJob> placed_;  ///< These point into `settings_` and `loaded_`.
};

}  // namespace astra::search::bandwidth
