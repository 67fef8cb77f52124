#pragma once

#include <array>
#include <cmath>

#include "astra_core/random.hpp"
#include "simulation/forecast/run_model.hpp"

namespace astra::simulation::forecast {

/// A fault outlasts this many of its mean durations twice in a billion times.
constexpr double kLongestFault = 20;

/// An exponential random number with mean 1.
[[nodiscard]] inline double draw_exponential(Random& random) {
  return -std::log(1 - random.uniform());
}

/// The faults that slow a job, over time. Those of a kind arrive as a Poisson process, last an
/// exponential time, and may overlap.
class SlowFaults {
 public:
  SlowFaults(const SlowModel& model, Random random);

  struct Stretch {
    double end;
    double clock;  ///< The time that the job would have needed for as much, had nothing slowed it.
  };
  /// Runs the job from `start` until `end`, or until its clock reads `most`. One of them is finite.
  [[nodiscard]] Stretch run(double start, double end, double most);

  /// The time that each kind of fault has cost. Kinds that were present together share the loss by
  /// what each costs alone.
  [[nodiscard]] std::array<double, kSlowKinds> losses() const;

 private:
  void admit(std::size_t kind, double now);

  const SlowModel& model_;
  Random random_;
  std::array<double, kSlowKinds> next_start_{};
  std::array<double, kSlowKinds> present_until_{};
  std::array<double, kSlowStates> lost_in_{};
};

}  // namespace astra::simulation::forecast
