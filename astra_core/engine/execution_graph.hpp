#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "astra_core/engine/fabric.hpp"
#include "astra_core/engine/fabric_changes.hpp"
#include "astra_core/engine/fixed_rounds.hpp"
#include "astra_core/engine/lowered_schedule.hpp"
#include "astra_core/engine/speed_profile.hpp"

namespace astra {

/// Time in communication is booked to an account: one for each kind of parallelism.
constexpr std::size_t kAccounts = 6;
constexpr std::uint8_t kNoAccount = kAccounts;

/// One operation of a program, reduced to what the engine needs.
struct Task {
  enum class Kind : std::uint8_t {
    compute,  ///< Keeps the device busy, at the rank's speed. A rank runs one at a time.
    host,     ///< A delay in which the rank's CPU works.
    delay,
    repeat,  ///< The last task of a loop. It takes no time, and begins the next round.
    memory,  ///< Holds the rank's remote memory for its duration.
    collective,
    send,
    receive,
  };

  Kind kind = Kind::delay;
  std::uint8_t account = kNoAccount;  ///< Every task that communicates has an account.
  /// The stream or device in which the task holds a place while it runs. A task without a slot
  /// starts as soon as it is ready.
  std::uint32_t slot = kNone;
  std::uint32_t binding = 0;  ///< The task's number among the rank's calls or endpoints.
  Time duration{};
};

/// A run of a task: in a loop, the same id comes up in each round.
struct TaskId {
  std::uint32_t rank = kNone;
  std::uint32_t task = kNone;
};

/// A program as the engine plays it. A free slot takes its ready task with the lowest index, but
/// those of an earlier round of a loop first.
struct TaskGraph {
  std::vector<Task> tasks;
  std::shared_ptr<const Dependencies> dependencies;
  std::vector<std::uint32_t> slot_places;
  std::uint32_t calls = 0;
  std::uint32_t endpoints = 0;
};

/// A lowered schedule, bound to particular links.
struct Collective {
  std::uint32_t schedule = 0;
  std::uint32_t first_route = 0;  ///< In `ExecutionGraph::routes`.
  /// A cheaper collective with the same isolated time. It plays only one member's steps, which is
  /// exact because members that start together stay in lockstep.
  std::uint32_t lockstep = kNone;
  std::uint32_t rounds = kNone;  ///< In `ExecutionGraph::rounds`, if the messages never contend.
  /// A member that ends sooner than this after the last one's start did not wait for it, as in a
  /// broadcast with a late receiver. Only the critical path uses this.
  Time least_wait{};
};

/// A rank's part in a collective. The n-th calls of a communicator's ranks match, and form one
/// collective instance.
struct Call {
  std::uint32_t communicator = 0;
  std::uint32_t group_rank = 0;
  std::uint32_t collective = 0;
  std::uint32_t member = 0;  ///< The rank's position in the schedule.
};

/// An ordered stream of messages, from one rank's sends to another rank's receives.
struct Connection {
  FootprintId footprint{};
  Bytes size;
  std::uint32_t receiver = kNone;  ///< None if no rank ever receives from it.
  Time delay{};                    ///< Follows each message, as its route's latency does.
  Bandwidth rate_cap;              ///< Zero for none.
  bool is_sink = false;            ///< Messages need no receive, as when they go to a memory.
};

/// A rank's program and speed, and where its calls and endpoints begin in the graph's lists.
struct RankSetup {
  std::uint32_t program = 0;
  std::uint32_t first_call = 0;
  std::uint32_t first_endpoint = 0;
  std::uint32_t memory = 0;
  double slowness = 1;                  ///< A factor on the rank's compute times.
  std::uint32_t speed_profile = kNone;  ///< Set if the rank's speed changes during the run.
};

/// A gang is a set of ranks that differ only in speed and talk to the same other gangs, such as a
/// tensor group. With gangs, each rank of the graph stands for one. A message then goes from each
/// member to the member in the same place of the other gang.
struct Gangs {
  std::uint32_t members = 0;     ///< The size of every gang; 0 if there are no gangs.
  std::vector<double> slowness;  ///< By rank and member.
  /// By communicator: true if it stands for a separate communicator for each place in the gangs, as
  /// a data-parallel one does, and false if it holds all the members of its gangs.
  std::vector<bool> keeps_places;
};

/// All that the engine sees. Built once, and then immutable.
struct ExecutionGraph {
  std::vector<TaskGraph> programs;
  std::vector<RankSetup> ranks;
  std::vector<Call> calls;
  std::vector<std::uint32_t> endpoints;  ///< Each is an index in `connections`.
  std::vector<Connection> connections;
  std::vector<std::uint32_t> communicator_sizes;  ///< In ranks.
  std::vector<Collective> collectives;
  std::vector<std::shared_ptr<const LoweredSchedule>> schedules;
  std::vector<FixedRounds> rounds;
  std::vector<FootprintId> routes;
  Fabric fabric;
  FabricChanges changes;
  std::vector<SpeedProfile> speed_profiles;
  Gangs gangs;
  std::uint32_t memories = 0;
  double overlap_loss = 0;  ///< The share of its speed that compute loses beside a collective.

  [[nodiscard]] const TaskGraph& program_of(std::uint32_t rank) const {
    return programs[ranks[rank].program];
  }
  /// Null if the rank's speed is constant.
  [[nodiscard]] const SpeedProfile* speed_profile_of(std::uint32_t rank) const {
    return ranks[rank].speed_profile == kNone ? nullptr
                                              : &speed_profiles[ranks[rank].speed_profile];
  }
  [[nodiscard]] std::span<const Call> calls_of(std::uint32_t rank) const {
    return {calls.data() + ranks[rank].first_call, programs[ranks[rank].program].calls};
  }
  [[nodiscard]] std::span<const std::uint32_t> endpoints_of(std::uint32_t rank) const {
    return {endpoints.data() + ranks[rank].first_endpoint, programs[ranks[rank].program].endpoints};
  }
  [[nodiscard]] const LoweredSchedule& schedule_of(std::uint32_t collective) const {
    return *schedules[collectives[collective].schedule];
  }
  [[nodiscard]] std::span<const FootprintId> routes_of(std::uint32_t collective) const {
    return {routes.data() + collectives[collective].first_route, schedule_of(collective).routes};
  }
};

}  // namespace astra
