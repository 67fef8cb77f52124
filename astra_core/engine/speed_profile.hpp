#pragma once

#include <vector>

#include "astra_core/units.hpp"

namespace astra {

/// The speed of a device or a link over time, as a share of its usual speed. Work is measured in
/// the time that it takes at the usual speed.
class SpeedProfile {
 public:
  /// The speed is `speed` from `start` until `end`. Where intervals overlap, speeds multiply.
  struct Interval {
    Time start{};
    Time end = Time::max();
    double speed = 1;
  };

  explicit SpeedProfile(const std::vector<Interval>& intervals);

  /// Disjoint intervals that cover all time, in order.
  [[nodiscard]] const std::vector<Interval>& steps() const { return steps_; }
  /// When work that begins at `start` is done. The last step's speed must not be zero.

  [[nodiscard]] Time end_of(Time start, Time work) const;
  [[nodiscard]] Time work_between(Time start, Time end) const;

 private:
  std::vector<Interval> steps_;
};

}  // namespace astra
