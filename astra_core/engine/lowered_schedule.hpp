#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "astra_core/units.hpp"

namespace astra {

/// A collective's schedule in the form that the engine plays. The schedule names routes by number,
/// so groups of one shape share it.
///
/// A lane is a chunk of the buffer that passes through a list of phases, independently of the other
/// lanes. A member starts a lane's next phase once that phase's queue has room. All members admit
/// the phases of a queue in one order, fixed by the first member that has to choose: if each chose
/// alone, two members could wait for each other.
struct LoweredSchedule {
  struct Send {
    Bytes size;
    std::uint32_t route = 0;   ///< In one lane, the messages on a route leave one at a time.
    std::uint32_t step = 0;    ///< The receiver's step, which waits for the message.
    std::uint32_t rounds = 1;  ///< The send stands for this many in a row, and pays each latency.
    std::uint32_t acknowledged = kNone;  ///< The sender's step, if that awaits the arrival too.
    Bandwidth rate_cap;                  ///< Zero for none.
    Time delay{};                        ///< Follows the message, and holds nothing.
  };

  /// A member sends, waits for `arrivals` messages, and then waits `delay`; all that `repeat`
  /// times.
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
    std::vector<std::uint32_t> first_step;  ///< By member, followed by the number of steps.
    Dependencies order;                     ///< Which of a member's steps wait for which.
    std::vector<Send> sends;
    std::uint32_t queue = 0;
    std::int64_t priority = 0;  ///< The phase with the lowest value leaves the queue first.

    [[nodiscard]] std::uint32_t step_count(std::uint32_t member) const {
      return first_step[member + 1] - first_step[member];
    }
  };

  /// One phase as one lane runs it.
  struct LanePhase {
    std::uint32_t phase = 0;
    std::uint32_t lane = 0;
  };

  /// A joint schedule has one member, which stands for the whole group: it starts when the last
  /// rank joins, and all ranks finish with it.
  bool joint = false;
  std::uint32_t members = 0;
  std::uint32_t routes = 0;
  std::uint32_t queues = 1;
  std::uint32_t active = 1;  ///< How many phases of one queue a member runs at once.
  std::vector<Phase> phases;
  std::vector<LanePhase> lane_phases;  ///< Lane by lane; there is at least one.

  [[nodiscard]] std::uint32_t lanes() const { return lane_phases.back().lane + 1; }
};

}  // namespace astra
