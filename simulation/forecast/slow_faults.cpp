#include "simulation/forecast/slow_faults.hpp"

#include <algorithm>

namespace astra::simulation::forecast {

SlowFaults::SlowFaults(const SlowModel& model, Random random) : model_{model}, random_{random} {
  for (std::size_t kind = 0; kind < kSlowKinds; ++kind) {
    const double rate = model.per_second[kind];
    // The cluster has its usual share of faults from the start.
    next_start_[kind] =
        rate > 0 ? (draw_exponential(random_) / rate) - (kLongestFault * model.duration[kind])
                 : kNever;
  }
}

inline void SlowFaults::admit(std::size_t kind, double now) {
  const double rate = model_.per_second[kind];
  const double duration = model_.duration[kind];
  double& start = next_start_[kind];
  // Those that came and went while the job was down need not be drawn.
  if (const double earliest = now - (kLongestFault * duration); start < earliest) {
    start = earliest + (draw_exponential(random_) / rate);
  }
  while (start <= now) {
    present_until_[kind] =
        std::max(present_until_[kind], start + (duration * draw_exponential(random_)));
    start += draw_exponential(random_) / rate;
  }
}

SlowFaults::Stretch SlowFaults::run(double start, double end, double most) {
  Stretch done{.end = start, .clock = 0};
  while (done.end < end) {
    SlowState state = 0;
    double change = end;
    for (std::size_t kind = 0; kind < kSlowKinds; ++kind) {
      if (next_start_[kind] <= done.end) admit(kind, done.end);
      const bool is_present = present_until_[kind] > done.end;
      state |= is_present ? 1U << kind : 0;
      change = std::min(change, is_present ? present_until_[kind] : next_start_[kind]);
    }
    const double slowness = model_.slowness[state];
    const double gain = (change - done.end) / slowness;
    if (gain >= most - done.clock) {
      lost_in_[state] += (most - done.clock) * (slowness - 1);
      return {.end = done.end + ((most - done.clock) * slowness), .clock = most};
    }
    lost_in_[state] += gain * (slowness - 1);
    done = {.end = change, .clock = done.clock + gain};
  }
  return done;
}

std::array<double, kSlowKinds> SlowFaults::losses() const {
  std::array<double, kSlowKinds> lost{};
  for (SlowState state = 1; state < kSlowStates; ++state) {
    std::array<double, kSlowKinds> blame{};
    double whole = 0;
    for (std::size_t kind = 0; kind < kSlowKinds; ++kind) {
      // Kinds that cost nothing alone may still cost something together.
      if (((state >> kind) & 1U) != 0) blame[kind] = model_.slowness[1U << kind] - 1 + 1e-12;
      whole += blame[kind];
    }
    for (std::size_t kind = 0; kind < kSlowKinds; ++kind) {
      lost[kind] += lost_in_[state] * blame[kind] / whole;
    }
  }
  return lost;
}

}  // namespace astra::simulation::forecast
