#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "astra_core/units.hpp"

namespace astra {

/// A collective as the engine plays it. It names routes by number, so groups of one shape share it.
///
/// Each member takes each lane through its stages in order. A stage runs one phase, once the
/// phase's queue has room on that member. All members admit a queue's stages in one order, which
/// the first to come to each choice fixes: if each chose alone, two could wait for each other.
struct LoweredSchedule {
  struct Send {
    Bytes size;
    std::uint32_t route = 0;   ///< In one lane, the messages on a route leave one at a time.
    std::uint32_t step = 0;    ///< The step of this phase that waits for it.
    std::uint32_t rounds = 1;  ///< It stands for so many messages in a row, and pays each latency.
    std::uint32_t acknowledged = kNone;  ///< The sender's step, if that waits for it too.
    Bandwidth rate_cap;                  ///< Zero for none.
    Time delay{};                        ///< Follows the message, and holds nothing.
  };

  /// `repeat` times: send, wait for `arrivals` messages, and then wait `delay`.
  struct Step {
    Time delay{};
    std::uint32_t member = 0;
    std::uint32_t first_send = 0;
    std::uint32_t send_count = 0;
    std::uint32_t arrivals = 0;
    std::uint32_t repeat = 1;
  };

  struct Phase {
    std::vector<Step> steps;                ///< Sorted by member.
    std::vector<std::uint32_t> first_step;  ///< Of each member, and then the step count.
    Dependencies order;                     ///< Among the steps of one member.
    std::vector<Send> sends;
    std::uint32_t queue = 0;
    std::int64_t priority = 0;  ///< The lowest leaves its queue first.

    [[nodiscard]] std::uint32_t step_count(std::uint32_t member) const {
      return first_step[member + 1] - first_step[member];
    }
  };

  struct LanePhase {
    std::uint32_t phase = 0;
    std::uint32_t lane = 0;
  };

  /// A joint plan has one member, which stands for all: it starts with the last of them, and they
  /// all finish with it.
  bool joint = false;
  std::uint32_t members = 0;
  std::uint32_t routes = 0;
  std::uint32_t queues = 1;
  std::uint32_t active = 1;  ///< Stages that a member runs at once from one queue.
  std::vector<Phase> phases;
  std::vector<LanePhase> lane_phases;  ///< Lane by lane; there is at least one.

  [[nodiscard]] std::uint32_t lanes() const { return lane_phases.back().lane + 1; }
};

}  // namespace astra
