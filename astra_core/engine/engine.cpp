#include "astra_core/engine/engine.hpp"

#include <algorithm>

#include "astra_core/engine/engine_state.hpp"

namespace astra {
namespace {

/// Reporting progress reads a clock, which takes as long as playing a small instant does.
constexpr std::uint32_t kInstantsPerReport = 256;

/// A replayed collective or a remote access counts as communication, though it sends nothing.
bool is_timed_transfer(const Task& task) {
  return task.account != kNoAccount &&
         (task.kind == Task::Kind::delay || task.kind == Task::Kind::memory);
}

bool is_call(const Task& task) {
  return task.account != kNoAccount && task.kind != Task::Kind::memory;
}

}  // namespace

Engine::Engine(const ExecutionGraph& graph, Network& network, const PlayOptions& options)
    : graph_{graph},
      network_{network},
      options_{options},
      player_{graph, network},
      outcome_{.paths = PathTree{options.keeps_paths}},
      ranks_(graph.ranks.size()),
      memory_free_(graph.memories),
      connections_(graph.connections.size()) {
  if (options.spare != nullptr) isolated_.emplace(graph, *options.spare);
  if (graph.gangs.members > 0) gangs_.emplace(graph);
  const Regions* const regions = options.regions;
  if (regions != nullptr) {
    in_region_.resize(regions->groups().size());
    group_instances_.resize(regions->groups().size());
  }
  outcome_.path_to_finish.assign(ranks_.size(), kNone);
  for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
    RankState& state = ranks_[rank];
    state.program = &graph.program_of(rank);
    if (regions != nullptr && regions->group_of(rank) != kNone) {
      state.regions = regions->groups()[regions->group_of(rank)].program.get();
    }
    state.tasks_left = state.program->dependencies->total_runs();
    tasks_to_play_ +=
        state.tasks_left - (state.regions == nullptr ? 0 : state.regions->tasks_saved);
    state.first_slot = slots_.size();
    state.first_endpoint = graph.ranks[rank].first_endpoint;
    state.first_call = graph.ranks[rank].first_call;
    for (const std::uint32_t places : state.program->slot_places) slots_.add(places);
  }
  for (const TaskGraph& program : graph.programs) {
    for (std::uint32_t loop = 0; loop < program.dependencies->loops().size(); ++loop) {
      loop_depth_ = std::max(loop_depth_, program.dependencies->depth(loop) + 1);
    }
  }
  loop_rounds_.resize(ranks_.size() * loop_depth_);
  for (const std::uint32_t size : graph.communicator_sizes) {
    communicators_.push_back({.first_counter = size32(calls_made_)});
    calls_made_.resize(calls_made_.size() + size);
  }
}

Outcome Engine::run(const OnProgress& progress) {
  std::vector<std::vector<std::uint32_t>> first_tasks;
  for (const TaskGraph& program : graph_.programs) {
    std::vector<std::uint32_t>& tasks = first_tasks.emplace_back();
    const auto waits = program.dependencies->waits();
    for (std::uint32_t index = 0; index < waits.size(); ++index) {
      if (waits[index] == 0) tasks.push_back(index);
    }
  }
  for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
    for (const std::uint32_t index : first_tasks[graph_.ranks[rank].program]) {
      make_ready({rank, index}, kNone);
    }
  }
  std::uint32_t instants = 0;
  for (settle_instant(); !outcome_.disagreement; settle_instant()) {
    if (instants++ % kInstantsPerReport == 0) {
      progress("operations", static_cast<std::size_t>(outcome_.tasks),
               static_cast<std::size_t>(tasks_to_play_));
    }
    const Time own_event = std::min(player_.next_event(), events_.next_time());
    network_.run_ahead(own_event);
    const Time network_event = network_.next_event();
    const Time next = std::min(own_event, network_event);
    if (next == kNoEvent) {
      if (!events_.empty()) throw_time_overflow();
      find_stalls();
      break;
    }
    now_ = next;
    if (network_event != now_) continue;
    const NetworkEvents moved = network_.advance_to(now_);
    player_.take(now_, moved);
    for (const auto& [id, time] : moved.arrivals) {
      if (id.lane_phase != kNone) continue;
      const Event arrival{Event::Kind::send_arrives, number_of_owner(id.owner)};
      prepare_for(arrival);
      events_.push(time, arrival);
    }
  }
  outcome_.ranks.reserve(ranks_.size());
  for (const RankState& rank : ranks_) outcome_.ranks.push_back(rank.activity.times());
  if (gangs_) outcome_.members = gangs_->times();
  outcome_.transfers += player_.transfers() + (isolated_ ? isolated_->transfers() : 0);
  return std::move(outcome_);
}

// Every task that ends in an instant does so before a slot chooses its next task, so that the slot
// sees every task that is ready.
void Engine::settle_instant() {
  const auto events_due = [&] { return events_.next_time() == now_ && !events_.empty(); };
  do {
    if (player_.next_event() == now_) {
      player_.advance_to(now_, finished_members_);
      for (const auto& [owner, member] : finished_members_) {
        end_member(number_of_owner(owner), member);
      }
    }
    while (events_due()) {
      events_.pop_instant(due_, [&](const Event& event) { prepare_for(event); });
      for (const Event& event : due_) handle(event);
    }
    // Requests that reach a shared memory in one instant are served in rank order.
    slots_.fill(now_, !memory_free_.empty(), [&](const Running& run) { begin(run); });
    if (!to_step_.empty() || !sets_to_step_.empty()) step_regions();
    if (outcome_.disagreement) return;
    for (const std::uint32_t number : to_launch_) launch(number);
    to_launch_.clear();
  } while (events_due() || player_.next_event() == now_);
}

void Engine::prepare_for(const Event& event) const {
  if (event.kind == Event::Kind::send_arrives) {
    const Message& message = messages_[event.whose];
    prefetch(ranks_[message.send.id.rank]);
    prefetch(connections_[message.connection]);
    if (message.receiver != kNone) prefetch(ranks_[message.receiver]);
  } else if (event.kind == Event::Kind::region_ends) {
    prefetch(ranks_[event.whose]);
    prefetch(region_ends_[event.which]);
  } else if (event.kind == Event::Kind::compute_ends) {
    prefetch(ranks_[event.whose]);
  }
}

void Engine::handle(const Event& event) {
  switch (event.kind) {
    case Event::Kind::task_ends: {
      const auto [run, message] = timed_[event.whose];
      timed_.release(event.whose);
      if (gangs_ && run.start < now_) {
        gangs_->end_with_leads(run.id.rank, now_, timed_leads_[event.whose]);
      }
      end(ending_now(run, run.start, message), own_path(run));
      break;
    }
    case Event::Kind::compute_ends:
      // A change of speed leaves the earlier event behind.
      if (RankState& rank = ranks_[event.whose]; rank.computing && rank.compute_end == now_) {
        rank.computing = false;
        rank.activity.set_computing(now_, false);
        if (gangs_) gangs_->leave_device(event.whose);
        const Running run = rank.on_device;
        end(ending_now(run, run.start), own_path(run));
      }
      break;
    case Event::Kind::region_ends:
      leave_region(event.whose, event.which);
      break;
    case Event::Kind::stepped_region_ends:
      leave_stepped_region(event.whose, event.which);
      break;
    case Event::Kind::instance_launches:
      put_in_flight(event.whose);
      break;
    case Event::Kind::send_arrives:
      deliver(event.whose);
      break;
    case Event::Kind::member_ends:
      end_member(event.whose, event.which);
      break;
  }
}

void Engine::make_ready(TaskId id, std::uint32_t cause) {
  const RankState& rank = ranks_[id.rank];
  const Running run{
      .id = id, .round = rank.round, .cause = outcome_.paths.hold(cause), .start = now_};
  if (const Region* region = rank.regions == nullptr ? nullptr : rank.regions->at(id.task)) {
    enter_region(run, *region);
  } else if (const std::uint32_t slot = task(id).slot; slot == kNone) {
    begin(run);
  } else {
    slots_.request(rank.first_slot + slot, run);
  }
}

// This function never ends a task, even one that takes no time: every end is an event.
void Engine::begin(const Running& run) {
  const Task& what = task(run.id);
  RankState& rank = ranks_[run.id.rank];
  if (is_timed_transfer(what)) rank.activity.begin_transfer(now_, what.account);
  if (is_call(what)) rank.activity.begin_call(now_);
  switch (what.kind) {
    case Task::Kind::compute: {
      const double speed = rank.collectives_in_flight > 0 ? 1 - graph_.overlap_loss : 1;
      rank.computing = true;
      rank.on_device = run;
      rank.activity.set_computing(now_, true);
      compute_for(run.id.rank,
                  gangs_ ? gangs_->begin_compute(run.id.rank, now_, what.duration) - now_
                         : scaled(what.duration, graph_.ranks[run.id.rank].slowness / speed));
      break;
    }
    case Task::Kind::host:
      rank.activity.begin_host(now_);
      [[fallthrough]];
    case Task::Kind::delay:
    case Task::Kind::repeat:
      end_at(checked_sum(now_, what.duration), {run});
      break;
    case Task::Kind::memory: {
      Time& free = memory_free_[graph_.ranks[run.id.rank].memory];
      free = checked_sum(std::max(free, now_), what.duration);
      end_at(free, {run});
      break;
    }
    case Task::Kind::collective:
      join(run, what.binding);
      break;
    case Task::Kind::send:
      send(run);
      break;
    case Task::Kind::receive:
      receive(run);
      break;
  }
}

void Engine::end_at(Time time, const Timed& timed) {
  const std::uint32_t index = timed_.acquire();
  timed_[index] = timed;
  if (gangs_ && time > now_) gangs_->note_leads(timed.run.id.rank, now_, timed_leads_[index]);
  events_.push(time, {Event::Kind::task_ends, index});
}

void Engine::compute_for(std::uint32_t rank, Time time) {
  RankState& state = ranks_[rank];
  const SpeedProfile* profile = graph_.speed_profile_of(rank);
  state.compute_end = profile == nullptr ? checked_sum(now_, time) : profile->end_of(now_, time);
  events_.push(state.compute_end, {Event::Kind::compute_ends, rank});
}

void Engine::end(const TaskRun& run, std::uint32_t path) {
  const Task& what = task(run.id);
  RankState& rank = ranks_[run.id.rank];
  if (is_timed_transfer(what)) rank.activity.end_transfer(now_, what.account);
  if (is_call(what)) rank.activity.end_call(now_);
  if (what.kind == Task::Kind::host) rank.activity.end_host(now_);
  if (what.slot != kNone) slots_.vacate(rank.first_slot + what.slot, path);
  for (Observer* observer : options_.observers) observer->task_ended(run);

  bool starts_round = false;
  if (what.kind == Task::Kind::repeat) {
    const Dependencies& order = *rank.program->dependencies;
    const std::uint32_t loop = order.loop_of(run.id.task);
    std::uint32_t& rounds =
        loop_rounds_[(std::size_t{run.id.rank} * loop_depth_) + order.depth(loop)];
    starts_round = ++rounds < order.loops()[loop].times;
    if (!starts_round) rounds = 0;
  }
  go_on(run.id, 1, path, starts_round);
}

void Engine::go_on(TaskId ended, std::int64_t tasks, std::uint32_t path, bool starts_round) {
  RankState& rank = ranks_[ended.rank];
  const Dependencies& order = *rank.program->dependencies;
  if (starts_round) {
    ++rank.round;
    make_ready({ended.rank, order.loops()[order.loop_of(ended.task)].first}, path);
  } else {
    for (const std::uint32_t next : order.successors(ended.task)) {
      if (rank.joins.arrive(next, order.waits()[next])) make_ready({ended.rank, next}, path);
    }
  }
  ++outcome_.tasks;
  rank.tasks_left -= tasks;
  if (rank.tasks_left > 0) {
    outcome_.paths.release(path);
  } else {
    rank.activity.finish(now_);
    outcome_.path_to_finish[ended.rank] = path;
  }
}

Outcome play(const ExecutionGraph& graph, Network& network, const PlayOptions& options,
             const OnProgress& progress) {
  return Engine{graph, network, options}.run(progress);
}

}  // namespace astra
