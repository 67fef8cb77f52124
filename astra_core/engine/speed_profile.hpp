#pragma once

#include <vector>

#include "astra_core/units.hpp"

namespace astra {

/// A device's speed over time, as a share of its usual speed. Work is measured in the time that it
/// takes at the usual speed.
class SpeedProfile {
 public:
  /// The device runs at `speed` from `start` until `end`. Where intervals overlap, speeds multiply.
  struct Interval {
    Time start{};
    Time end = Time::max();
    double speed = 1;
  };

  /// An interval with a speed of zero must end.
  explicit SpeedProfile(const std::vector<Interval>& intervals);

  [[nodiscard]] Time end_of(Time start, Time work) const;
  [[nodiscard]] Time work_between(Time start, Time end) const;

 private:
  std::vector<Interval> steps_;  ///< Disjoint intervals that cover all time, in order.
};

}  // namespace astra
