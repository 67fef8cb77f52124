#pragma once

#include <algorithm>
#include <cstdint>

namespace astra::workloads {

/// A round of training across sites: each takes some steps alone, and then they exchange what they
/// have learnt (Douillard et al., "DiLoCo"). Times are in seconds, since a round may take hours.
struct LocalRound {
  std::uint32_t local_steps = 1;
  std::uint32_t fragments = 1;  ///< Parts of the model, which take turns at even intervals.
  std::uint32_t overlap = 0;    ///< Steps that run on while one of them is exchanged.

  [[nodiscard]] double compute(double step) const { return local_steps * step; }
  /// For how long a site stands still. `exchange` is the time of one fragment's.
  [[nodiscard]] double wait(double step, double exchange) const {
    return fragments * std::max(exchange - (overlap * step), 0.0);
  }
  [[nodiscard]] double seconds(double step, double exchange) const {
    return compute(step) + wait(step, exchange);
  }
};

}  // namespace astra::workloads
