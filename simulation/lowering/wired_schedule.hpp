#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "astra_core/engine/lowered_schedule.hpp"
#include "collectives/schedule.hpp"

// A schedule as the engine plays it message by message. `phase_lowering.hpp` has the other grain.

namespace astra::simulation {

struct Bundle;

struct Stream {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double weight = 1;  ///< Its size, as a share of that of the transfer that it moves with.
  friend auto operator<=>(const Stream&, const Stream&) = default;
};

/// A plan, and what each of its routes stands for.
struct WiredSchedule {
  std::shared_ptr<const LoweredSchedule> lowered_schedule;
  std::vector<Stream> pairs;           ///< By route, at the messages grain.
  std::vector<const Bundle*> bundles;  ///< Or at the phases grain.
  std::vector<double> payload;  ///< By route: the sizes of one run's transfers, without overheads.
};

/// A plan with the schedule's lanes and queues, and no phases yet.
[[nodiscard]] LoweredSchedule lanes_and_queues(const collectives::Schedule& schedule);

/// Every step of every member.
[[nodiscard]] WiredSchedule lower_messages(const collectives::Schedule& schedule,
                                           Bandwidth reduction_bandwidth);

/// For a group of one: takes no time.
[[nodiscard]] WiredSchedule lower_nothing();

/// A joint plan that sends nothing, and ends `time` after its last member has come.
[[nodiscard]] WiredSchedule lower_delay(Time time);

}  // namespace astra::simulation
