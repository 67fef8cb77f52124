#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/execution_graph.hpp"
#include "astra_core/engine/network.hpp"
#include "astra_core/engine/pool.hpp"

namespace astra {

/// Plays collectives step by step on a network. The caller owns the clock, names each running
/// collective by an owner id, and passes on what the network says of that owner's transfers.
class CollectivePlayer {
 public:
  struct Finish {
    std::uint32_t owner;
    std::uint32_t member;
  };

  CollectivePlayer(const ExecutionGraph& graph, Network& network)
      : graph_{graph}, network_{network} {}

  /// Sets up a collective, before its first member starts. The owner id is free again once the last
  /// has finished.
  void open(std::uint32_t owner, std::uint32_t collective, std::uint32_t traffic_class = 0);
  void start(Time now, std::uint32_t owner, std::uint32_t member);

  /// Passes on the network's events. Transfers whose `lane_phase` is `kNone` are point-to-point
  /// messages, and are ignored.
  void take(Time now, const NetworkEvents& progress);

  /// `kNoEvent` if every running step waits for the network.
  [[nodiscard]] Time next_event() const { return finished_.empty() ? events_.next_time() : now_; }
  /// Does all that is due, and replaces `finished` with the members that are done.
  void advance_to(Time now, std::vector<Finish>& finished);

  [[nodiscard]] std::int64_t transfers() const { return transfers_; }

 private:
  using Schedule = LoweredSchedule;

  struct StepState {
    Time last_arrival;
    std::int32_t missing;  ///< Arrivals that this repetition lacks; below zero if some came early.
    std::uint32_t repeats_left;
    std::uint32_t waits;
    std::uint32_t deferred : 31;  ///< Arrivals that are in the event queue.
    std::uint32_t listening : 1;  ///< The step has sent, and waits for arrivals.
  };
  /// One route as one lane uses it. Its messages leave one at a time.
  struct Channel {
    FifoLists<TransferId>::List backlog;
    Time free_at{};  ///< `Time::max()` while the departure of the current message is unknown.
  };
  struct Queue {
    std::uint32_t passed = 0;  ///< Entries of the agreed order that the member has passed.
    std::uint32_t running = 0;
  };
  struct QueueOrder {
    std::vector<std::uint32_t> agreed;
    std::vector<std::uint32_t> undecided;  ///< Lane phases that some member has queued.
  };
  struct Turn {
    Time queued = Time::max();  ///< When the member queued the lane phase.
    std::uint32_t steps_left = 0;
  };
  struct LanePhaseState {
    const Schedule::Phase* phase;
    std::size_t first_step;
    std::size_t first_channel;
    bool queued = false;  ///< Some member has queued it.
  };
  struct Run {
    const Schedule* schedule = nullptr;
    const FootprintId* routes = nullptr;
    std::uint32_t traffic_class = 0;
    std::vector<LanePhaseState> lane_phases;
    std::vector<StepState> steps;
    std::vector<Channel> channels;          ///< By lane and route.
    std::vector<Queue> queues;              ///< By member and queue.
    std::vector<QueueOrder> orders;         ///< By queue.
    std::vector<Turn> turns;                ///< By lane phase and member.
    std::vector<std::uint32_t> lanes_left;  ///< By member.

    Queue& queue(std::uint32_t member, std::uint32_t index) {
      return queues[(std::size_t{member} * schedule->queues) + index];
    }
    Turn& turn(std::uint32_t lane_phase, std::uint32_t member) {
      return turns[(std::size_t{lane_phase} * schedule->members) + member];
    }
  };
  struct StepId {
    std::uint32_t owner;
    std::uint32_t lane_phase;
    std::uint32_t step;
  };
  struct QueueId {
    std::uint32_t owner;
    std::uint32_t member;
    std::uint32_t queue;
  };
  struct Event {
    enum class Kind : std::uint8_t { repetition_ends, arrival, channel_frees };
    StepId id;  ///< For `channel_frees`, `id.step` is any send on that channel.
    Kind kind;
  };

  void enqueue(Run& run, std::uint32_t owner, std::uint32_t lane_phase, std::uint32_t member);
  void admit_lane_phases();
  [[nodiscard]] static bool choose_next(Run& run, QueueId id);
  void begin_lane_phase(Run& run, std::uint32_t owner, std::uint32_t lane_phase,
                        std::uint32_t member);
  void end_lane_phase(Run& run, std::uint32_t owner, std::uint32_t lane_phase,
                      std::uint32_t member);
  void begin_repetition(Run& run, StepId id);
  void end_repetition(StepId id);
  void transmit(Run& run, Channel& channel, TransferId id, const Schedule::Send& send);
  void free_channel(TransferId on_it);
  void announce(Run& run, TransferId id, Time arrival);
  void arrive(Run& run, StepId id, Time time);
  void end_if_complete(StepId id, const Schedule::Step& step, StepState& state);

  const ExecutionGraph& graph_;
  Network& network_;
  Time now_{};
  std::vector<Run> runs_;
  EventQueue<Event> events_;
  std::vector<Event> due_;
  FifoLists<TransferId> backlogs_;
  std::vector<QueueId> changed_queues_;
  std::vector<Finish> finished_;
  std::int64_t transfers_ = 0;
};

}  // namespace astra
