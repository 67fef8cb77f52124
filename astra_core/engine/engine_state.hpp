#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra_core/engine/collective_player.hpp"
#include "astra_core/engine/engine.hpp"
#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/isolated_times.hpp"
#include "astra_core/engine/join_counters.hpp"
#include "astra_core/engine/pool.hpp"
#include "astra_core/engine/regions.hpp"
#include "astra_core/engine/slots.hpp"
#include "astra_core/engine/stepped_region.hpp"

namespace astra {

/// The state of one call of `play`. engine.cpp takes each rank through its program,
/// collective_instances.cpp has the messages and collectives, and region_runs.cpp the regions.
class Engine {
 public:
  Engine(const ExecutionGraph& graph, Network& network, const PlayOptions& options);
  Outcome run(const OnProgress& progress);

 private:
  struct alignas(64) RankState {
    const TaskGraph* program = nullptr;
    const ProgramRegions* regions = nullptr;
    std::int64_t tasks_left = 0;
    Running on_device;  ///< A compute task, or the first task of a region.
    std::uint32_t first_slot = 0;
    std::uint32_t first_endpoint = 0;
    std::uint32_t first_call = 0;
    std::uint32_t round = 0;
    Activity activity;
    JoinCounters joins;
    Time compute_end{};
    std::uint32_t collectives_in_flight = 0;
    bool computing = false;
  };
  /// A task that only waits for its end.
  struct Timed {
    Running run;
    std::int64_t message = -1;  ///< For a receive, the number of its message.
  };
  struct Message {
    Running send;
    std::int64_t number = 0;
    std::uint32_t connection = 0;
    std::uint32_t receiver = kNone;
  };
  struct ConnectionState {
    FifoLists<Message>::List sends;     ///< Arrived, and not yet taken by a receive.
    FifoLists<Running>::List receives;  ///< Posted, and waiting for a message.
  };
  struct Communicator {
    std::uint32_t first_counter = 0;
    std::uint32_t complete = 0;       ///< How many instances every rank has joined.
    std::vector<std::uint32_t> open;  ///< The later instances, which some ranks have joined.
  };
  /// A collective in progress.
  struct CollectiveInstance {
    TaskId first;
    Running last;  ///< The last member to join. This copy also holds that member's critical path.
    Time first_start{};
    std::uint32_t collective = 0;
    std::uint32_t joined = 0;
    std::uint32_t unfinished = 0;
    std::uint32_t region = kNone;  ///< In `stepped_`, if a region plays all the members.
    bool playing = false;
    /// By group rank if the schedule is joint. A member that has ended is cleared.
    std::vector<Running> members;
    std::vector<std::uint32_t> starting;  ///< Members that have joined and not been launched.
  };
  struct RegionEnd {
    RegionTimes times;
    std::uint32_t path = kNone;
  };
  struct Event {
    enum class Kind : std::uint8_t {
      task_ends,
      compute_ends,
      region_ends,
      region_launches,
      send_arrives,
      member_ends
    };
    Kind kind;
    std::uint32_t whose;      ///< A rank, or a record in the pool of its kind.
    std::uint32_t which = 0;  ///< In `region_ends_`, or a member.
  };

  [[nodiscard]] const Task& task(TaskId id) const {
    return ranks_[id.rank].program->tasks[id.task];
  }
  [[nodiscard]] std::uint32_t connection(TaskId id) const {
    return graph_.endpoints[ranks_[id.rank].first_endpoint + task(id).binding];
  }

  // engine.cpp
  void settle_instant();
  void prepare_for(const Event& event) const;
  void handle(const Event& event);
  void make_ready(TaskId id, std::uint32_t cause);
  void begin(const Running& run);
  void end_at(Time time, const Timed& timed);
  void compute_for(std::uint32_t rank, Time time);
  /// The critical path through a task that waited for no other rank. The result takes over the
  /// task's reference to its cause.
  [[nodiscard]] std::uint32_t own_path(const Running& run) {
    return outcome_.paths.extend(run.cause, {run.id, run.start});
  }
  [[nodiscard]] TaskRun ending_now(const Running& run, Time in_flight_from,
                                   std::int64_t message = -1) const {
    return {.id = run.id,
            .start = run.start,
            .end = now_,
            .in_flight_from = in_flight_from,
            .message = message};
  }
  /// Ends a task. `path` is the critical path to that end, and the caller's reference to it is
  /// released.
  void end(const TaskRun& run, std::uint32_t path);
  void go_on(TaskId ended, std::int64_t tasks, std::uint32_t path, bool starts_round);

  // collective_instances.cpp
  void send(const Running& run);
  void receive(const Running& run);
  void deliver(std::uint32_t index);
  void join(const Running& run);
  void join_as_gang(std::uint32_t number, std::uint32_t rank);
  void end_as_gang(std::uint32_t number, TaskId id);
  void launch(std::uint32_t number);
  void end_member(std::uint32_t number, std::uint32_t member);
  void set_in_flight(TaskId id, bool in_flight);
  void find_stalls();

  // region_runs.cpp
  void enter_region(const Running& run, const Region& region);
  void work_out_region(const Region& region, const Regions::Group& group);
  void work_out_for_gang(const Running& run, const Region& region, const Regions::Group& group);
  /// Tells the observers of a region's collectives, and gives the sum of their times.
  Time count_region_calls(const Region& region, const Regions::Group& group, Time end);
  void advance_region(std::uint32_t index);
  void launch_for_region(std::uint32_t index);
  void resume_region(std::uint32_t index);
  void end_region_at(Time time, std::uint32_t rank, const RegionEnd& ending);
  void leave_region(std::uint32_t rank, std::uint32_t index);

  const ExecutionGraph& graph_;
  Network& network_;
  const PlayOptions& options_;
  CollectivePlayer player_;
  std::optional<IsolatedTimes> isolated_;
  Outcome outcome_;
  Time now_{};
  EventQueue<Event> events_;
  std::vector<RankState> ranks_;
  Slots slots_{outcome_.paths};
  std::uint32_t loop_depth_ = 0;
  std::vector<std::uint32_t> loop_rounds_;  ///< By rank and depth: the rounds that have ended.
  Pool<Timed> timed_;
  std::vector<Time> memory_free_;
  std::int64_t tasks_to_play_ = 0;

  Pool<Message> messages_;  ///< In flight.
  std::vector<ConnectionState> connections_;
  FifoLists<Message> arrived_;
  FifoLists<Running> receiving_;
  std::vector<Communicator> communicators_;
  std::vector<std::uint32_t> calls_made_;  ///< By communicator and group rank.
  Pool<CollectiveInstance> instances_;
  RegionPlayer region_player_;
  std::vector<std::uint32_t> in_region_;  ///< By group: the members that wait for the rest.
  Pool<SteppedRegion> stepped_;
  Pool<RegionEnd> region_ends_;

  // These are used only where the ranks are gangs. Each table is indexed as the pool of its name.
  std::optional<GangClocks> gangs_;
  MemberTable timed_leads_{graph_.gangs.members};
  MemberTable message_leads_{graph_.gangs.members};
  MemberTable instance_starts_{graph_.gangs.members};

  // The work of the current instant.
  std::vector<Event> due_;
  std::vector<CollectivePlayer::Finish> finished_members_;
  std::vector<std::uint32_t> to_launch_;
  std::vector<Running> entered_;
  std::vector<GroupClocks::Entry> entries_;
  std::vector<Time> clocks_;
  std::vector<Time> scratch_;
};

/// Collectives and messages are numbered apart, and a network knows both as owners.
[[nodiscard]] constexpr std::uint32_t collective_owner(std::uint32_t number) { return 2 * number; }
[[nodiscard]] constexpr std::uint32_t message_owner(std::uint32_t number) {
  return (2 * number) + 1;
}
[[nodiscard]] constexpr std::uint32_t number_of_owner(std::uint32_t owner) { return owner / 2; }

}  // namespace astra
