#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "astra_core/engine/collective_plan.hpp"
#include "astra_core/engine/dependencies.hpp"
#include "astra_core/engine/fabric.hpp"

namespace astra {

/// Time in communication is booked to one of this many accounts.
constexpr std::size_t kAccounts = 6;
constexpr std::uint8_t kNoAccount = kAccounts;

struct Task {
  enum class Kind : std::uint8_t {
    compute,  ///< Keeps the device busy, at the rank's speed. These share one slot.
    delay,
    memory,  ///< Holds the rank's remote memory for its duration.
    collective,
    send,
    receive,
  };

  Kind kind = Kind::delay;
  std::uint8_t account = kNoAccount;  ///< Every task that communicates has one.
  std::uint32_t slot =
      kNone;                  ///< It holds a place there while it runs; without one it never waits.
  std::uint32_t binding = 0;  ///< Its number among the rank's calls, or among its ports.
  Time duration{};
};

/// A program as the engine plays it. A free slot takes its ready task with the lowest index.
struct TaskGraph {
  std::vector<Task> tasks;
  std::shared_ptr<const Dependencies> dependencies;
  std::vector<std::uint32_t> slot_places;
  std::uint32_t calls = 0;
  std::uint32_t ports = 0;
};

/// A plan on particular links.
struct Collective {
  std::uint32_t plan = 0;
  std::uint32_t first_route = 0;  ///< In `ExecutionGraph::routes`.
  /// A joint collective that takes the same time if all members start together and it is alone.
  std::uint32_t stand_in = kNone;
};

/// A rank's part in a collective. The n-th call from each seat of a communicator meet.
struct Call {
  std::uint32_t communicator = 0;
  std::uint32_t seat = 0;
  std::uint32_t collective = 0;
  std::uint32_t member = 0;  ///< In the plan.
};

/// Where one rank's sends meet another's receives, in order.
struct Mailbox {
  FootprintId footprint{};
  Bytes size;
  std::uint32_t receiver = kNone;  ///< None if no rank ever receives from it.
  Time delay{};                    ///< Follows each message, as its route's latency does.
  Bandwidth rate_cap;              ///< Zero for none.
};

struct RankSetup {
  std::uint32_t program = 0;
  std::uint32_t first_call = 0;
  std::uint32_t first_port = 0;
  std::uint32_t memory = 0;
  double slowness = 1;  ///< Multiplies its compute times.
};

/// All that the engine sees. Built once, and then immutable.
struct ExecutionGraph {
  std::vector<TaskGraph> programs;
  std::vector<RankSetup> ranks;
  std::vector<Call> calls;
  std::vector<std::uint32_t> ports;  ///< Each names a mailbox.
  std::vector<Mailbox> mailboxes;
  std::vector<std::uint32_t> seats;  ///< How many each communicator has.
  std::vector<Collective> collectives;
  std::vector<std::shared_ptr<const CollectivePlan>> plans;
  std::vector<FootprintId> routes;
  Fabric fabric;
  std::uint32_t memories = 0;
  double overlap_loss = 0;  ///< The share of its speed that compute loses beside a collective.

  [[nodiscard]] std::span<const Call> calls_of(std::uint32_t rank) const {
    return {calls.data() + ranks[rank].first_call, programs[ranks[rank].program].calls};
  }
  [[nodiscard]] std::span<const std::uint32_t> ports_of(std::uint32_t rank) const {
    return {ports.data() + ranks[rank].first_port, programs[ranks[rank].program].ports};
  }
  [[nodiscard]] const CollectivePlan& plan_of(std::uint32_t collective) const {
    return *plans[collectives[collective].plan];
  }
  [[nodiscard]] std::span<const FootprintId> routes_of(std::uint32_t collective) const {
    return {routes.data() + collectives[collective].first_route, plan_of(collective).routes};
  }
};

}  // namespace astra
