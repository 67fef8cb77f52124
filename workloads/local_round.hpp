#pragma once

#include <algorithm>
#include <cstdint>

namespace astra::workloads {

/// A round of training across sites: each takes some steps alone, and then they exchange what they
/// have learnt (Douillard et al., "DiLoCo"). Times are in seconds, since a round may take hours.
struct LocalRound {
  std::uint32_t local_steps = 1;
  /// The parts of the model, which are exchanged in turn at even intervals.
  std::uint32_t fragments = 1;
  std::uint32_t overlap = 0;  ///< The steps that run on while a fragment is exchanged.

  /// The time of the round's steps alone, where `step` is that of one.
  [[nodiscard]] double compute(double step) const { return local_steps * step; }
  /// For how long a site stands still in a round. `exchange` is the time to exchange one fragment.
  [[nodiscard]] double wait(double step, double exchange) const {
    return fragments * std::max(exchange - (overlap * step), 0.0);
  }
  /// The length of the whole round.
  [[nodiscard]] double seconds(double step, double exchange) const {
    return compute(step) + wait(step, exchange);
  }
};

}  // namespace astra::workloads
