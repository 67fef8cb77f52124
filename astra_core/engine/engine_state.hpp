#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "astra_core/engine/collective_player.hpp"
#include "astra_core/engine/engine.hpp"
#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/isolated_times.hpp"
#include "astra_core/engine/join_counters.hpp"
#include "astra_core/engine/lockstep_sets.hpp"
#include "astra_core/engine/pool.hpp"
#include "astra_core/engine/regions.hpp"
#include "astra_core/engine/slots.hpp"
#include "astra_core/engine/stepped_region.hpp"

namespace astra {

/// The state of one call of `play`. engine.cpp takes each rank through its program,
/// collective_instances.cpp has the messages and collectives, region_runs.cpp the regions, and
/// lockstep_sets.cpp the ranks that go through a region as one.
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
    std::unique_ptr<LockstepRanks> lockstep;  ///< Once its ranks have all been in stepped regions.
  };
  /// A collective in progress.
  struct CollectiveInstance {
    TaskId first;
    Running last;  ///< The last member to join. This copy also holds that member's critical path.
    Time first_start{};
    std::uint32_t communicator = 0;
    std::uint32_t collective = 0;
    std::uint32_t joined = 0;
    std::uint32_t unfinished = 0;
    std::uint8_t account = 0;
    bool playing = false;
    /// By group rank if the schedule is joint. A member that has ended is cleared.
    std::vector<Running> members;
    std::vector<std::uint32_t> starting;  ///< Members that have joined and not been launched.
  };
  /// A collective of a group whose ranks are in a stepped region. They all run the same steps, and
  /// wait for it before the next, so it needs no matching.
  struct GroupInstance {
    std::vector<std::uint32_t> joined;  ///< In `stepped_`.
    std::uint32_t last = 0;             ///< The one that came latest.
    Time first_start{};
    Time last_start{};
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
      stepped_region_ends,
      instance_launches,
      send_arrives,
      member_ends
    };
    Kind kind;
    std::uint32_t whose;      ///< A rank, or a record in the pool of its kind.
    std::uint32_t which = 0;  ///< In `region_ends_` or `stepped_`, or a member.
  };

  // A member of an instance that is in a stepped region has one of these as its `round`. Its
  // `start` may lie ahead of the engine's clock, and its `cause` names its record.
  static constexpr std::uint32_t kSteppedRank = kNone;       ///< A rank, in `stepped_`.
  static constexpr std::uint32_t kSteppedGroup = kNone - 1;  ///< All of a group, by its number.
  static constexpr std::uint32_t kSteppedSet = kNone - 2;    ///< Ranks in `lockstep_sets_`.
  [[nodiscard]] static bool is_stepped(const Running& member) {
    return member.round >= kSteppedSet;
  }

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
  void join(const Running& run, std::uint32_t binding);
  void launch_at_last_start(std::uint32_t number);
  /// Notes that the last member of an instance has come, and launches it if it waited for that.
  void put_in_flight(std::uint32_t number);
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
  /// Tells the observers of a region's isolated collectives, and gives the sum of their times.
  Time count_region_calls(const Region& region, const Regions::Group& group, Time start, Time end);
  /// Takes a rank through its stepped region, as far as it can go.
  void step_region(std::uint32_t index);
  void join_by_matching(std::uint32_t index);
  void join_own_group(std::uint32_t index);
  /// Takes over the reference to the flight's path.
  void end_for_group(std::uint32_t number, std::uint32_t task, const SteppedRegion::Flight& flight);
  /// Launches a collective for which `members` stands alone. Takes over the reference in `last`.
  void launch_unmatched(const Call& call, std::uint8_t account, const Running& members,
                        const Running& last, Time first_start);
  /// Takes every rank and lockstep set that can go on as far as it can go.
  void step_regions();
  void end_region_at(Time time, std::uint32_t rank, const RegionEnd& ending);
  void leave_region(std::uint32_t rank, std::uint32_t index);
  void leave_stepped_region(std::uint32_t rank, std::uint32_t index);

  // lockstep_sets.cpp
  /// Makes a set of a communicator's ranks, which are the last of `to_step_`, if they are level.
  void form_lockstep_set(std::uint32_t communicator);
  void step_lockstep_set(std::uint32_t number);
  void launch_for_lockstep_set(std::uint32_t number, const Region::Step& step);
  void end_for_lockstep_set(std::uint32_t number, TaskId id, const SteppedRegion::Flight& flight);
  /// Says whether the set goes on. It parts if only some of its ranks can.
  [[nodiscard]] bool end_lockstep_wait(std::uint32_t number);
  /// Gives each rank its own run again.
  void part_lockstep_set(std::uint32_t number);
  /// Tells the ranks of a set that has parted of their collectives that have ended.
  void hand_out_flights(std::uint32_t number);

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
  std::vector<GroupInstance> group_instances_;  ///< By group.
  Pool<LockstepSet> lockstep_sets_;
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
  std::vector<std::uint32_t> to_step_;  ///< In `stepped_`: the ranks that can go on.
  std::vector<std::uint32_t> sets_to_step_;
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
