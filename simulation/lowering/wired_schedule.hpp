#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "astra_core/engine/lowered_schedule.hpp"
#include "collectives/schedule.hpp"

// Schedules as the engine plays them message by message. `phase_lowering.hpp` lowers them as
// phases.

namespace astra::simulation {

struct Bundle;

/// Traffic from one member of a collective to another.
struct Stream {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double weight = 1;  ///< Its size, as a share of that of the transfer that it moves with.
  friend auto operator<=>(const Stream&, const Stream&) = default;
};

/// A lowered schedule, and the members' traffic that each of its routes stands for.
struct WiredSchedule {
  std::shared_ptr<const LoweredSchedule> lowered_schedule;
  std::vector<Stream> pairs;           ///< By route, where it is played as messages.
  std::vector<const Bundle*> bundles;  ///< By route, where it is played as phases.
  std::vector<double> payload;  ///< By route: the sizes of one run's transfers, without overheads.
};

/// A lowered schedule with only the lanes and queues of this one, and no phases yet.
[[nodiscard]] LoweredSchedule lanes_and_queues(const collectives::Schedule& schedule);

/// Lowers every step of every member.
[[nodiscard]] WiredSchedule lower_messages(const collectives::Schedule& schedule,
                                           Bandwidth reduction_bandwidth);

/// The schedule of a group of one, which takes no time.
[[nodiscard]] WiredSchedule lower_nothing();

/// A joint schedule that sends nothing, and ends `time` after its last member has come.
[[nodiscard]] WiredSchedule lower_delay(Time time);

}  // namespace astra::simulation
