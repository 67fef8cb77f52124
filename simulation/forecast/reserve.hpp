#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "astra_core/random.hpp"
#include "simulation/forecast/run_model.hpp"

namespace astra::simulation::forecast {

/// The units that are away for repair, and the spares that stand in for them. Every repair takes
/// the same time, so units return in the order in which they left. Times never go back.
class Reserve {
 public:
  explicit Reserve(const RepairModel& model);

  /// A server fails, in a unit that is drawn from `random`.
  void take_server(double now, Random& random);
  void advance_to(double now);

  /// The units that are away, and that no spare stands in for.
  [[nodiscard]] std::uint32_t missing() const {
    return size32(returns_) > model_.spares ? size32(returns_) - model_.spares : 0;
  }
  /// When no more than `most` will be missing, which is fewer than now, if nothing else fails.
  [[nodiscard]] double time_with_missing(std::uint32_t most) const {
    return returns_[missing() - most - 1];
  }
  [[nodiscard]] std::uint32_t most_away() const { return most_away_; }

 private:
  const RepairModel& model_;
  std::deque<double> returns_;
  /// For each idle server of each unit: when it can stand in, once the one it replaced is back.
  std::vector<double> idle_from_;
  std::uint32_t most_away_ = 0;
};

}  // namespace astra::simulation::forecast
