#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "collectives/patterns.hpp"
#include "workloads/workload.hpp"

namespace astra {

/// A phase as each member sees it. Built-in and imported algorithms both come to this.
struct StepGraph {
  struct Send {
    std::uint32_t step = 0;  ///< That waits for it.
    Blocks blocks;
    bool reduces = false;
  };

  /// `repeat` times: send, wait for the messages that name this step, and then work on them.
  struct Step {
    std::uint32_t member = 0;
    std::vector<Send> sends;
    std::uint32_t repeat = 1;
    std::int64_t shift = 0;
    bool acknowledged = false;           ///< It also waits for its own messages to arrive.
    std::int64_t reduction_traffic = 0;  ///< In blocks.
    Time compute{};
  };

  std::uint32_t members = 0;
  std::int64_t blocks = 1;
  /// An import that names no blocks gives only sizes, as counts. It also pays no endpoint delay.
  bool imported = false;
  std::vector<Step> steps;  ///< Sorted by member.
  Dependencies order;       ///< Among the steps of one member.
};

/// A step for each round in which a member has a part.
[[nodiscard]] StepGraph to_steps(const Rounds& pattern);

/// One of ASTRA-sim's custom collectives. It is taken as written for the size at which the mean
/// member sends what it would in a ring, so that its messages scale with the size asked for.
[[nodiscard]] StepGraph to_steps(const Workload& custom, CollectiveKind kind);

}  // namespace astra
