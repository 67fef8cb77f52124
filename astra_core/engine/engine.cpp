#include "astra_core/engine/engine.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "astra_core/engine/collective_player.hpp"
#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/pool.hpp"
#include "astra_core/engine/rehearsal.hpp"

namespace astra {
namespace {

/// Telling the progress reads a clock, which takes as long as a small instant does.
constexpr std::uint32_t kInstantsPerReport = 64;

/// It communicates for as long as it runs, without the network.
bool is_timed_transfer(const Task& task) {
  return task.account != kNoAccount &&
         (task.kind == Task::Kind::delay || task.kind == Task::Kind::memory);
}

bool is_call(const Task& task) {
  return task.account != kNoAccount && task.kind != Task::Kind::memory;
}

/// Each rank walks its own part of a large array, and a processor cannot follow thousands of such
/// walks. This asks for the cache line after the one that holds `index`.
template <typename Item>
void fetch_ahead(const std::vector<Item>& items, std::size_t index) {
  __builtin_prefetch(&items[std::min(index + (64 / sizeof(Item)), items.size() - 1)]);
}

class Engine {
 public:
  Engine(const ExecutionGraph& graph, Network& network, Network* spare);
  Outcome run(const OnProgress& progress);

 private:
  struct Slot {
    std::vector<std::uint32_t> ready;  ///< A heap, with the lowest task on top.
    std::uint32_t free_places = 0;
    std::uint32_t last_holder = kNone;
    bool flagged = false;  ///< It is in `flagged_slots_`.
  };
  struct RankState {
    const TaskGraph* program;
    std::size_t first_task;
    std::uint32_t first_slot;
    std::uint32_t tasks_left;
    std::uint32_t computing = kNone;  ///< The task on the device.
    std::uint32_t collectives_in_flight = 0;
    Time compute_end{};
    Activity activity;
  };
  struct MailboxState {
    FifoLists<TaskId>::List sends;     ///< They have arrived, and no receive has taken them.
    FifoLists<TaskId>::List receives;  ///< They wait for a send to arrive.
  };
  struct Communicator {
    std::uint32_t first_seat = 0;
    std::uint32_t complete = 0;       ///< Collectives that every seat has joined.
    std::vector<std::uint32_t> open;  ///< The owner ids of those after them.
  };
  struct Participant {
    TaskId id;
    bool finished = false;
  };
  /// A collective or a send in progress. Its id is the owner of its transfers.
  struct Operation {
    TaskId first;  ///< The send, or the first call.
    std::uint32_t collective = 0;
    std::uint32_t meeting = 0;
    std::uint32_t joined = 0;
    std::uint32_t unfinished = 0;
    bool playing = false;
    std::vector<Participant> participants;  ///< By member, or by seat if the plan is joint.
    std::vector<std::uint32_t> starting;    ///< Members that joined in this instant.
  };
  struct Event {
    enum class Kind : std::uint8_t { task_ends, compute_ends, send_arrives, member_ends };
    Kind kind;
    std::uint32_t whose;  ///< A rank, or an owner.
    std::uint32_t which;  ///< A task, or a member.
  };

  [[nodiscard]] const Task& task(TaskId id) const {
    return ranks_[id.rank].program->tasks[id.task];
  }
  [[nodiscard]] std::uint32_t mailbox(TaskId id) const {
    return graph_.ports[graph_.ranks[id.rank].first_port + task(id).binding];
  }

  TaskRecord& record(TaskId id) { return outcome_.records[ranks_[id.rank].first_task + id.task]; }
  std::uint32_t open_operation(TaskId id);

  void settle_instant();
  void handle(const Event& event);
  void make_ready(TaskId id);
  void flag_slot(std::uint32_t rank, std::uint32_t slot);
  void fill_slots();
  void begin(TaskId id);
  void end(TaskId id);
  void end_at(Time time, TaskId id) {
    events_.push(time, {Event::Kind::task_ends, id.rank, id.task});
  }
  void compute_for(std::uint32_t rank, Time time);
  void send(TaskId id);
  void deliver(std::uint32_t owner);
  void join(TaskId id);
  void launch(std::uint32_t owner);
  void end_member(std::uint32_t owner, std::uint32_t member);
  void set_in_flight(TaskId id, bool in_flight);
  void find_stalls();

  const ExecutionGraph& graph_;
  Network& network_;
  CollectivePlayer player_;
  std::optional<Rehearsal> rehearsal_;
  Time now_{};
  EventQueue<Event> events_;
  std::vector<RankState> ranks_;
  std::vector<std::uint32_t> waits_;  ///< By rank and task.
  std::vector<Slot> slots_;
  std::vector<MailboxState> mailboxes_;
  FifoLists<TaskId> mail_;
  std::vector<Communicator> communicators_;
  std::vector<std::uint32_t> calls_made_;  ///< By communicator and seat.
  std::vector<Time> memory_free_;
  Pool<Operation> operations_;
  std::size_t tasks_ended_ = 0;
  Outcome outcome_;

  // The work of the current instant.
  std::vector<Event> due_;
  std::vector<CollectivePlayer::Finish> finished_members_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> flagged_slots_;  ///< Rank and slot.
  std::vector<std::uint32_t> to_launch_;
};

Engine::Engine(const ExecutionGraph& graph, Network& network, Network* spare)
    : graph_{graph},
      network_{network},
      player_{graph, network},
      mailboxes_(graph.mailboxes.size()),
      memory_free_(graph.memories) {
  if (spare != nullptr) rehearsal_.emplace(graph, *spare);
  std::size_t tasks = 0;
  for (const RankSetup& rank : graph.ranks) tasks += graph.programs[rank.program].tasks.size();
  waits_.reserve(tasks);
  outcome_.records.resize(tasks);
  outcome_.last_task.assign(graph.ranks.size(), kNone);
  ranks_.reserve(graph.ranks.size());
  for (const RankSetup& rank : graph.ranks) {
    const TaskGraph& program = graph.programs[rank.program];
    ranks_.push_back({&program, waits_.size(), size32(slots_), size32(program.tasks)});
    outcome_.first_record.push_back(waits_.size());
    const auto waits = program.dependencies->waits();
    waits_.insert(waits_.end(), waits.begin(), waits.end());
    for (const std::uint32_t places : program.slot_places) slots_.push_back({{}, places});
  }
  for (const std::uint32_t seats : graph.seats) {
    communicators_.push_back({size32(calls_made_)});
    calls_made_.resize(calls_made_.size() + seats);
  }
}

Outcome Engine::run(const OnProgress& progress) {
  for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
    const auto waits = ranks_[rank].program->dependencies->waits();
    for (std::uint32_t index = 0; index < waits.size(); ++index) {
      if (waits[index] == 0) make_ready({rank, index});
    }
  }
  std::uint32_t instants = 0;
  for (settle_instant(); !outcome_.disagreement; settle_instant()) {
    if (instants++ % kInstantsPerReport == 0) progress("nodes", tasks_ended_, waits_.size());
    std::optional<Time> next = player_.next_event();
    if (!events_.empty()) next = earlier(next, events_.next_time());
    network_.run_ahead(next.value_or(Time::max()));
    const std::optional<Time> network_event = network_.next_event();
    next = earlier(network_event, next);
    if (!next) {
      find_stalls();
      break;
    }
    now_ = *next;
    if (network_event != now_) continue;
    const Progress moved = network_.advance_to(now_);
    player_.take(now_, moved);
    for (const auto& [id, time] : moved.arrivals) {
      if (id.stage == kNone) events_.push(time, {Event::Kind::send_arrives, id.owner, 0});
    }
  }
  for (const RankState& rank : ranks_) outcome_.ranks.push_back(rank.activity.times());
  outcome_.transfers += player_.transfers() + (rehearsal_ ? rehearsal_->transfers() : 0);
  return std::move(outcome_);
}

// All that ends in an instant ends before a slot chooses, so that it sees every task that is ready.
void Engine::settle_instant() {
  const auto events_due = [&] { return !events_.empty() && events_.next_time() == now_; };
  do {
    if (player_.next_event() == now_) {
      player_.advance_to(now_, finished_members_);
      for (const auto& [owner, member] : finished_members_) end_member(owner, member);
    }
    while (events_due()) {
      events_.pop_instant(due_);
      for (const Event& event : due_) handle(event);
    }
    fill_slots();
    if (outcome_.disagreement) return;
    for (const std::uint32_t owner : to_launch_) launch(owner);
    to_launch_.clear();
  } while (events_due() || player_.next_event() == now_);
}

void Engine::handle(const Event& event) {
  switch (event.kind) {
    case Event::Kind::task_ends:
      end({event.whose, event.which});
      break;
    case Event::Kind::compute_ends:
      // A change of speed leaves the earlier event behind.
      if (RankState& rank = ranks_[event.whose];
          rank.computing == event.which && rank.compute_end == now_) {
        rank.computing = kNone;
        rank.activity.set_computing(now_, false);
        end({event.whose, event.which});
      }
      break;
    case Event::Kind::send_arrives:
      deliver(event.whose);
      break;
    case Event::Kind::member_ends:
      end_member(event.whose, event.which);
      break;
  }
}

void Engine::make_ready(TaskId id) {
  const std::uint32_t slot = task(id).slot;
  if (slot == kNone) {
    begin(id);
    return;
  }
  std::vector<std::uint32_t>& ready = slots_[ranks_[id.rank].first_slot + slot].ready;
  ready.push_back(id.task);
  std::ranges::push_heap(ready, std::greater{});
  flag_slot(id.rank, slot);
}

void Engine::flag_slot(std::uint32_t rank, std::uint32_t slot) {
  Slot& state = slots_[ranks_[rank].first_slot + slot];
  if (state.flagged || state.free_places == 0 || state.ready.empty()) return;
  state.flagged = true;
  flagged_slots_.emplace_back(rank, slot);
}

void Engine::fill_slots() {
  // Requests that reach a shared memory in one instant are served in rank order.
  if (!memory_free_.empty()) std::ranges::sort(flagged_slots_);
  for (const auto& [rank, slot] : flagged_slots_) {
    Slot& state = slots_[ranks_[rank].first_slot + slot];
    state.flagged = false;
    for (; state.free_places > 0 && !state.ready.empty(); --state.free_places) {
      std::ranges::pop_heap(state.ready, std::greater{});
      const TaskId id{rank, state.ready.back()};
      if (outcome_.start(id) < now_) record(id).cause = state.last_holder;
      begin(id);
      state.ready.pop_back();
    }
  }
  flagged_slots_.clear();
}

// Never ends a task itself, even one that takes no time: that goes through the queue.
void Engine::begin(TaskId id) {
  const Task& what = task(id);
  RankState& rank = ranks_[id.rank];
  fetch_ahead(outcome_.records, rank.first_task + id.task);
  fetch_ahead(waits_, rank.first_task + id.task);
  if (is_timed_transfer(what)) rank.activity.begin_transfer(now_, what.account);
  if (is_call(what)) rank.activity.begin_call(now_);
  switch (what.kind) {
    case Task::Kind::compute: {
      const double speed = rank.collectives_in_flight > 0 ? 1 - graph_.overlap_loss : 1;
      rank.computing = id.task;
      rank.activity.set_computing(now_, true);
      compute_for(id.rank, scaled(what.duration, graph_.ranks[id.rank].slowness / speed));
      break;
    }
    case Task::Kind::delay:
      end_at(checked_sum(now_, what.duration), id);
      break;
    case Task::Kind::memory: {
      Time& free = memory_free_[graph_.ranks[id.rank].memory];
      free = checked_sum(std::max(free, now_), what.duration);
      end_at(free, id);
      break;
    }
    case Task::Kind::collective:
      join(id);
      break;
    case Task::Kind::send:
      send(id);
      break;
    case Task::Kind::receive:
      if (MailboxState& box = mailboxes_[mailbox(id)]; box.sends.empty()) {
        mail_.push(box.receives, id);
      } else {
        record(id).meeting = record(mail_.pop(box.sends)).meeting;
        end_at(now_, id);
      }
      break;
  }
}

void Engine::end(TaskId id) {
  const Task& what = task(id);
  RankState& rank = ranks_[id.rank];
  if (is_timed_transfer(what)) rank.activity.end_transfer(now_, what.account);
  if (is_call(what)) rank.activity.end_call(now_);
  record(id).end = now_;
  ++tasks_ended_;
  if (what.slot != kNone) {
    Slot& slot = slots_[rank.first_slot + what.slot];
    ++slot.free_places;
    slot.last_holder = id.task;
    flag_slot(id.rank, what.slot);
  }
  for (const std::uint32_t next : rank.program->dependencies->successors(id.task)) {
    if (--waits_[rank.first_task + next] > 0) continue;
    record({id.rank, next}).cause = id.task;
    make_ready({id.rank, next});
  }
  if (--rank.tasks_left > 0) return;
  rank.activity.finish(now_);
  outcome_.last_task[id.rank] = id.task;
}

void Engine::compute_for(std::uint32_t rank, Time time) {
  RankState& state = ranks_[rank];
  state.compute_end = checked_sum(now_, time);
  events_.push(state.compute_end, {Event::Kind::compute_ends, rank, state.computing});
}

std::uint32_t Engine::open_operation(TaskId id) {
  const std::uint32_t owner = operations_.acquire();
  operations_[owner].first = id;
  operations_[owner].meeting = size32(outcome_.meetings);
  outcome_.meetings.push_back({id, now_});
  return owner;
}

void Engine::send(TaskId id) {
  const Mailbox& box = graph_.mailboxes[mailbox(id)];
  const std::uint32_t owner = open_operation(id);
  record(id).meeting = operations_[owner].meeting;
  for (const std::uint32_t rank : {id.rank, box.receiver}) {
    if (rank != kNone) ranks_[rank].activity.begin_transfer(now_, task(id).account);
  }
  network_.start(
      now_,
      {{owner, kNone, 0}, box.footprint, box.size, box.delay, box.rate_cap, task(id).account});
  ++outcome_.transfers;
}

void Engine::deliver(std::uint32_t owner) {
  const TaskId id = operations_[owner].first;
  outcome_.meetings[record(id).meeting].end = now_;
  operations_.release(owner);
  for (const std::uint32_t rank : {id.rank, graph_.mailboxes[mailbox(id)].receiver}) {
    if (rank != kNone) ranks_[rank].activity.end_transfer(now_, task(id).account);
  }
  if (MailboxState& box = mailboxes_[mailbox(id)]; box.receives.empty()) {
    mail_.push(box.sends, id);
  } else {
    const TaskId receive = mail_.pop(box.receives);
    record(receive).meeting = record(id).meeting;
    end(receive);
  }
  end(id);
}

void Engine::join(TaskId id) {
  const std::size_t index = graph_.ranks[id.rank].first_call + task(id).binding;
  fetch_ahead(graph_.calls, index);
  const Call& made = graph_.calls[index];
  const std::uint32_t seats = graph_.seats[made.communicator];
  Communicator& communicator = communicators_[made.communicator];
  const std::uint32_t position =
      calls_made_[communicator.first_seat + made.seat]++ - communicator.complete;
  if (position == communicator.open.size()) {
    communicator.open.push_back(open_operation(id));
    Operation& fresh = operations_[communicator.open.back()];
    fresh.collective = made.collective;
    fresh.joined = 0;
    fresh.unfinished = seats;
    fresh.playing = false;
    fresh.participants.assign(seats, {});
  }
  const std::uint32_t owner = communicator.open[position];
  Operation& operation = operations_[owner];
  if (operation.collective != made.collective) {
    if (!outcome_.disagreement) outcome_.disagreement.emplace(operation.first, id);
    return;
  }

  const bool joint = graph_.plan_of(made.collective).joint;
  operation.participants[joint ? made.seat : made.member].id = id;
  const bool complete = ++operation.joined == seats;
  if (!joint || complete) {
    if (operation.starting.empty()) to_launch_.push_back(owner);
    operation.starting.push_back(made.member);
  }
  if (!complete) return;
  outcome_.meetings[operation.meeting].last = id;
  ++communicator.complete;
  communicator.open.erase(communicator.open.begin());
  // Until now its members have waited for a straggler, and not for the network.
  for (const Participant& participant : operation.participants) {
    if (participant.finished) continue;
    record(participant.id).meeting = operation.meeting;
    set_in_flight(participant.id, true);
  }
}

void Engine::launch(std::uint32_t owner) {
  Operation& operation = operations_[owner];
  if (rehearsal_ && operation.starting.size() == graph_.plan_of(operation.collective).members) {
    ++outcome_.remembered_collectives;
    for (const std::uint32_t member : operation.starting) {
      events_.push(checked_sum(now_, rehearsal_->duration(operation.collective, member)),
                   {Event::Kind::member_ends, owner, member});
    }
  } else {
    if (!operation.playing)
      player_.open(owner, operation.collective, task(operation.first).account);
    operation.playing = true;
    for (const std::uint32_t member : operation.starting) player_.start(now_, owner, member);
  }
  operation.starting.clear();
}

void Engine::end_member(std::uint32_t owner, std::uint32_t member) {
  Operation& operation = operations_[owner];
  const bool in_flight = operation.joined == operation.participants.size();
  std::span<Participant> ending = operation.participants;
  if (!graph_.plan_of(operation.collective).joint) ending = ending.subspan(member, 1);
  operation.unfinished -= size32(ending);
  const bool last = operation.unfinished == 0;
  for (Participant& participant : ending) {
    participant.finished = true;
    if (in_flight) set_in_flight(participant.id, false);
    end(participant.id);
  }
  if (!last) return;
  outcome_.meetings[operation.meeting].end = now_;
  operations_.release(owner);
}

void Engine::set_in_flight(TaskId id, bool in_flight) {
  RankState& rank = ranks_[id.rank];
  if (in_flight) {
    rank.activity.begin_transfer(now_, task(id).account);
  } else {
    rank.activity.end_transfer(now_, task(id).account);
  }
  const bool speed_changes =
      in_flight ? rank.collectives_in_flight++ == 0 : --rank.collectives_in_flight == 0;
  if (speed_changes && rank.computing != kNone && graph_.overlap_loss > 0) {
    const double speed = 1 - graph_.overlap_loss;
    compute_for(id.rank, scaled(rank.compute_end - now_, in_flight ? 1 / speed : speed));
  }
}

void Engine::find_stalls() {
  for (const Communicator& communicator : communicators_) {
    if (communicator.open.empty()) continue;
    std::uint32_t absent = 0;
    while (calls_made_[communicator.first_seat + absent] > communicator.complete) ++absent;
    for (const std::uint32_t owner : communicator.open) {
      for (const Participant& participant : operations_[owner].participants) {
        if (participant.id.rank != kNone) outcome_.stalls.push_back({participant.id, absent});
      }
    }
  }
  for (const MailboxState& box : mailboxes_) {
    if (!box.receives.empty()) outcome_.stalls.push_back({mail_.front(box.receives)});
    if (!box.sends.empty()) outcome_.stalls.push_back({mail_.front(box.sends)});
  }
  const auto unfinished = [](const RankState& rank) { return rank.tasks_left > 0; };
  if (outcome_.stalls.empty() && std::ranges::any_of(ranks_, unfinished)) {
    throw std::logic_error{"a rank has work left, and waits for nobody"};
  }
}

}  // namespace

Outcome play(const ExecutionGraph& graph, Network& network, Network* spare,
             const OnProgress& progress) {
  return Engine{graph, network, spare}.run(progress);
}

}  // namespace astra
