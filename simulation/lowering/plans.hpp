#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "astra_core/engine/collective_plan.hpp"
#include "collectives/schedule.hpp"

// A schedule as the engine plays it message by message. `phase_plans.hpp` has the other grain.

namespace astra {

struct Bundle;

struct Stream {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double weight = 1;  ///< Its size, as a share of that of the transfer that it moves with.
  friend auto operator<=>(const Stream&, const Stream&) = default;
};

/// A plan, and what each of its routes stands for.
struct WiredPlan {
  std::shared_ptr<const CollectivePlan> plan;
  std::vector<Stream> pairs;           ///< By route, at the messages grain.
  std::vector<const Bundle*> bundles;  ///< Or at the phases grain.
  std::vector<double> payload;  ///< By route: the sizes of one run's transfers, without overheads.
};

/// A plan with the schedule's lanes and queues, and no phases yet.
[[nodiscard]] CollectivePlan lanes_and_queues(const Schedule& schedule);

/// Every step of every member.
[[nodiscard]] WiredPlan plan_messages(const Schedule& schedule, Bandwidth reduction_bandwidth);

/// For a group of one: takes no time.
[[nodiscard]] WiredPlan plan_nothing();

/// A joint plan that sends nothing, and ends `time` after its last member has come.
[[nodiscard]] WiredPlan plan_delay(Time time);

}  // namespace astra
