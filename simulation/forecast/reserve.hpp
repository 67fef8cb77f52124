#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "astra_core/random.hpp"
#include "simulation/forecast/run_model.hpp"

namespace astra::simulation::forecast {

/// The units that are away for repair, and the spares that replace them. Every repair takes the
/// same time, so units return in the order in which they left. The times of successive calls must
/// not decrease.
class Reserve {
 public:
  explicit Reserve(const RepairModel& model);

  /// A server fails, in a unit that is drawn from `random`.
  void take_server(double now, Random& random);
  void advance_to(double now);

  /// The units that are away, and that no spare replaces.
  [[nodiscard]] std::uint32_t missing() const {
    return size32(returns_) > model_.spares ? size32(returns_) - model_.spares : 0;
  }
  /// The time at which at most `most` units will be missing, if nothing else fails. More are
  /// missing now.
  [[nodiscard]] double time_with_missing(std::uint32_t most) const {
    return returns_[missing() - most - 1];
  }
  [[nodiscard]] std::uint32_t most_away() const { return most_away_; }

 private:
  const RepairModel& model_;
  std::deque<double> returns_;
  /// For each idle server of each unit: the time from which it is free to replace a failed one.
  std::vector<double> idle_from_;
  std::uint32_t most_away_ = 0;
};

}  // namespace astra::simulation::forecast
