#pragma once

#include <optional>

#include "search/bandwidth/problem/formula.hpp"
#include "simulation/load_job.hpp"
#include "simulation/lowering/lower.hpp"

namespace astra::bandwidth {

/// Jobs that are loaded and placed once, and then simulated at any split, on any thread.
class Testbed {
 public:
  /// `first` stands in for the workload that the first job names.
  Testbed(Settings settings, std::optional<Workload> first, Warnings& warnings);
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const PlacedJob& first_job() const { return placed_.front(); }
  [[nodiscard]] const std::optional<PlannedModel>& model() const { return loaded_.front().model; }

  /// Of the first job.
  [[nodiscard]] Time time_at(const Split& split, Warnings& warnings) const;

 private:
  Settings settings_;
  std::vector<LoadedJob> loaded_;
  std::vector<PlacedJob> placed_;  ///< They point into the two above.
};

}  // namespace astra::bandwidth
