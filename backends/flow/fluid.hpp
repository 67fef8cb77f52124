#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/sending_time.hpp"

// The pieces that the solvers of fair rates share.

namespace astra::backends {

/// Rates that differ by less than this share are equal.
constexpr double kRateTolerance = 1e-12;

[[nodiscard]] inline bool is_faster(double rate, double other) {
  return rate > other * (1 + kRateTolerance);
}

[[nodiscard]] inline double as_rate(Bandwidth bandwidth) {
  return static_cast<double>(bandwidth.bytes_per_second);
}

/// A flow as it is handed to a solver, or back.
struct FlowInProgress {
  std::uint32_t tag = 0;  ///< The caller's name for the flow.
  double bytes = 0;       ///< What it has left at the solver's next update.
  Time earliest{};        ///< It ends no sooner, whatever the rounding.
};

/// Counts the bytes that are served at a rate which changes now and then. Flows of one rate share a
/// meter, and each ends at a fixed reading of it, so a change of rate visits no flow.
class ByteMeter {
 public:
  [[nodiscard]] double rate() const { return rate_; }
  [[nodiscard]] double reading(Time now) const {
    return reading_ + (rate_ * static_cast<double>((now - since_).count()) / 1e12);
  }
  /// When it will read `goal`, or `Time::max()` if that is past the end of time. That is no error
  /// yet, since the rate may still rise.
  [[nodiscard]] Time time_of(double goal) const {
    const Time time = whole_picoseconds((goal - reading_) * 1e12 / rate_);
    return since_ + std::min(time, Time::max() - since_);
  }

  void set_rate(Time now, double rate) {
    reading_ = reading(now);
    since_ = now;
    rate_ = rate;
  }
  /// Starts again from zero, since a small count keeps its precision.
  void reset(Time now) {
    reading_ = 0;
    since_ = now;
  }

 private:
  double rate_ = 0;     ///< In bytes a second.
  double reading_ = 0;  ///< At `since_`.
  Time since_{};
};

}  // namespace astra::backends
