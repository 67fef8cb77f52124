#include "astra_core/engine/collective_player.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace astra {

void CollectivePlayer::open(std::uint32_t owner, std::uint32_t collective,
                            std::uint32_t traffic_class) {
  if (owner >= runs_.size()) runs_.resize(owner + 1);
  Run& run = runs_[owner];
  const Schedule& schedule = graph_.schedule_of(collective);
  run.schedule = &schedule;
  run.routes = graph_.routes_of(collective).data();
  run.traffic_class = traffic_class;
  run.lane_phases.clear();
  run.steps.clear();
  for (const Schedule::LanePhase& lane_phase : schedule.lane_phases) {
    const Schedule::Phase& phase = schedule.phases[lane_phase.phase];
    run.lane_phases.push_back({.phase = &phase,
                               .first_step = run.steps.size(),
                               .first_channel = std::size_t{lane_phase.lane} * schedule.routes});
    for (std::uint32_t step = 0; step < phase.steps.size(); ++step) {
      run.steps.push_back({.missing = static_cast<std::int32_t>(phase.steps[step].arrivals),
                           .repeats_left = phase.steps[step].repeat,
                           .waits = phase.order.waits()[step]});
    }
  }
  run.channels.assign(std::size_t{schedule.lanes()} * schedule.routes, {});
  run.queues.assign(std::size_t{schedule.members} * schedule.queues, {});
  if (run.orders.size() < schedule.queues) run.orders.resize(schedule.queues);
  for (QueueOrder& order : run.orders) order.agreed.clear();
  run.turns.assign(schedule.lane_phases.size() * schedule.members, {});
  run.lanes_left.assign(schedule.members, schedule.lanes());
}

void CollectivePlayer::start(Time now, std::uint32_t owner, std::uint32_t member) {
  now_ = now;
  Run& run = runs_[owner];
  const std::vector<Schedule::LanePhase>& lane_phases = run.schedule->lane_phases;
  for (std::uint32_t lane_phase = 0; lane_phase < lane_phases.size(); ++lane_phase) {
    if (lane_phase == 0 || lane_phases[lane_phase].lane != lane_phases[lane_phase - 1].lane) {
      enqueue(run, owner, lane_phase, member);
    }
  }
  admit_lane_phases();
}

void CollectivePlayer::take(Time now, const NetworkEvents& progress) {
  now_ = now;
  for (const TransferId id : progress.sent) {
    if (id.lane_phase != kNone) free_channel(id);
  }
  for (const auto& [id, time] : progress.arrivals) {
    if (id.lane_phase != kNone) announce(runs_[id.owner], id, time);
  }
}

void CollectivePlayer::advance_to(Time now, std::vector<Finish>& finished) {
  now_ = now;
  while (!events_.empty() && events_.next_time() == now) {
    events_.pop_instant(due_);
    for (const auto& [id, kind] : due_) {
      if (kind == Event::Kind::repetition_ends) {
        end_repetition(id);
      } else if (kind == Event::Kind::channel_frees) {
        free_channel({id.owner, id.lane_phase, id.step});
      } else {
        Run& run = runs_[id.owner];
        --run.steps[run.lane_phases[id.lane_phase].first_step + id.step].deferred;
        arrive(run, id, now);
      }
    }
    admit_lane_phases();
  }
  finished.clear();
  finished.swap(finished_);
}

void CollectivePlayer::enqueue(Run& run, std::uint32_t owner, std::uint32_t lane_phase,
                               std::uint32_t member) {
  LanePhaseState& state = run.lane_phases[lane_phase];
  if (state.phase->step_count(member) == 0) {
    end_lane_phase(run, owner, lane_phase, member);
    return;
  }
  run.turn(lane_phase, member).queued = now_;
  if (!std::exchange(state.queued, true))
    run.orders[state.phase->queue].undecided.push_back(lane_phase);
  changed_queues_.push_back({owner, member, state.phase->queue});
}

// This runs after all the events of an instant, so that a choice sees every phase that is ready.
void CollectivePlayer::admit_lane_phases() {
  for (const QueueId id : changed_queues_) {
    Run& run = runs_[id.owner];
    Queue& queue = run.queue(id.member, id.queue);
    const std::vector<std::uint32_t>& agreed = run.orders[id.queue].agreed;
    while (queue.running < run.schedule->active &&
           (queue.passed < agreed.size() || choose_next(run, id))) {
      const std::uint32_t lane_phase = agreed[queue.passed];
      if (run.lane_phases[lane_phase].phase->step_count(id.member) > 0) {
        if (run.turn(lane_phase, id.member).queued > now_) break;
        ++queue.running;
        begin_lane_phase(run, id.owner, lane_phase, id.member);
      }
      ++queue.passed;
    }
  }
  changed_queues_.clear();
}

bool CollectivePlayer::choose_next(Run& run, QueueId id) {
  QueueOrder& order = run.orders[id.queue];
  const auto best = std::ranges::min_element(order.undecided, {}, [&](std::uint32_t lane_phase) {
    const Time queued = run.turn(lane_phase, id.member).queued;
    return std::tuple{queued == Time::max(), run.lane_phases[lane_phase].phase->priority, queued,
                      lane_phase};
  });
  if (best == order.undecided.end() || run.turn(*best, id.member).queued == Time::max())
    return false;
  order.agreed.push_back(*best);
  order.undecided.erase(best);
  return true;
}

void CollectivePlayer::begin_lane_phase(Run& run, std::uint32_t owner, std::uint32_t lane_phase,
                                        std::uint32_t member) {
  const Schedule::Phase& phase = *run.lane_phases[lane_phase].phase;
  const std::uint32_t first = phase.first_step[member];
  const std::uint32_t end = phase.first_step[member + 1];
  run.turn(lane_phase, member).steps_left = end - first;
  for (std::uint32_t step = first; step < end; ++step) {
    if (phase.order.waits()[step] == 0) begin_repetition(run, {owner, lane_phase, step});
  }
}

void CollectivePlayer::end_lane_phase(Run& run, std::uint32_t owner, std::uint32_t lane_phase,
                                      std::uint32_t member) {
  const std::vector<Schedule::LanePhase>& lane_phases = run.schedule->lane_phases;
  if (lane_phase + 1 < lane_phases.size() &&
      lane_phases[lane_phase + 1].lane == lane_phases[lane_phase].lane) {
    enqueue(run, owner, lane_phase + 1, member);
  } else if (--run.lanes_left[member] == 0) {
    finished_.push_back({owner, member});
  }
}

inline void CollectivePlayer::begin_repetition(Run& run, StepId id) {
  const LanePhaseState& lane_phase = run.lane_phases[id.lane_phase];
  const Schedule::Step& step = lane_phase.phase->steps[id.step];
  for (std::uint32_t index = step.first_send; index < step.first_send + step.send_count; ++index) {
    const Schedule::Send& send = lane_phase.phase->sends[index];
    Channel& channel = run.channels[lane_phase.first_channel + send.route];
    if (channel.free_at <= now_ && channel.backlog.empty()) {
      transmit(run, channel, {id.owner, id.lane_phase, index}, send);
      continue;
    }
    // A departure that was foreseen needs an event only if a message waits for it.
    if (channel.backlog.empty() && channel.free_at != Time::max()) {
      events_.push(channel.free_at, {{id.owner, id.lane_phase, index}, Event::Kind::channel_frees});
    }
    backlogs_.push(channel.backlog, {id.owner, id.lane_phase, index});
  }
  StepState& state = run.steps[lane_phase.first_step + id.step];
  state.listening = 1;
  end_if_complete(id, step, state);
}

inline void CollectivePlayer::end_repetition(StepId id) {
  Run& run = runs_[id.owner];
  const LanePhaseState& lane_phase = run.lane_phases[id.lane_phase];
  const Schedule::Step& step = lane_phase.phase->steps[id.step];
  StepState& state = run.steps[lane_phase.first_step + id.step];
  if (--state.repeats_left > 0) {
    state.missing += static_cast<std::int32_t>(step.arrivals);
    begin_repetition(run, id);
    return;
  }
  for (const std::uint32_t next : lane_phase.phase->order.successors(id.step)) {
    if (--run.steps[lane_phase.first_step + next].waits == 0) {
      begin_repetition(run, {id.owner, id.lane_phase, next});
    }
  }
  if (--run.turn(id.lane_phase, step.member).steps_left > 0) return;

  --run.queue(step.member, lane_phase.phase->queue).running;
  changed_queues_.push_back({id.owner, step.member, lane_phase.phase->queue});
  end_lane_phase(run, id.owner, id.lane_phase, step.member);
}

inline void CollectivePlayer::transmit(Run& run, Channel& channel, TransferId id,
                                       const Schedule::Send& send) {
  const FootprintId footprint = run.routes[send.route];
  Time delay = send.delay;
  if (send.rounds > 1) {
    delay = checked_sum(delay, checked_product(graph_.fabric.latency(footprint), send.rounds - 1));
  }
  const auto [sent, arrival] =
      network_.start_foreseeing(now_, {.id = id,
                                       .footprint = footprint,
                                       .size = send.size,
                                       .delay = delay,
                                       .rate_cap = send.rate_cap,
                                       .traffic_class = run.traffic_class});
  ++transfers_;
  channel.free_at = sent.value_or(Time::max());
  if (sent && !channel.backlog.empty()) {
    events_.push(*sent, {{id.owner, id.lane_phase, id.message}, Event::Kind::channel_frees});
  }
  if (arrival) announce(run, id, *arrival);
}

inline void CollectivePlayer::free_channel(TransferId on_it) {
  Run& run = runs_[on_it.owner];
  const LanePhaseState& lane_phase = run.lane_phases[on_it.lane_phase];
  Channel& channel =
      run.channels[lane_phase.first_channel + lane_phase.phase->sends[on_it.message].route];
  channel.free_at = now_;
  if (channel.backlog.empty()) return;
  const TransferId next = backlogs_.pop(channel.backlog);
  transmit(run, channel, next, run.lane_phases[next.lane_phase].phase->sends[next.message]);
}

inline void CollectivePlayer::announce(Run& run, TransferId id, Time arrival) {
  const Schedule::Send& send = run.lane_phases[id.lane_phase].phase->sends[id.message];
  arrive(run, {id.owner, id.lane_phase, send.step}, arrival);
  if (send.acknowledged != kNone)
    arrive(run, {id.owner, id.lane_phase, send.acknowledged}, arrival);
}

// The network tells of an arrival ahead of time, which mostly saves an event: the step just notes
// the latest. That would be wrong for a message that belongs to a later repetition.
inline void CollectivePlayer::arrive(Run& run, StepId id, Time time) {
  const LanePhaseState& lane_phase = run.lane_phases[id.lane_phase];
  StepState& state = run.steps[lane_phase.first_step + id.step];
  if (time > now_ && (state.missing <= 0 || state.deferred > 0)) {
    ++state.deferred;
    events_.push(time, {id, Event::Kind::arrival});
    return;
  }
  --state.missing;
  state.last_arrival = std::max(state.last_arrival, time);
  end_if_complete(id, lane_phase.phase->steps[id.step], state);
}

inline void CollectivePlayer::end_if_complete(StepId id, const Schedule::Step& step,
                                              StepState& state) {
  if (state.listening == 0 || state.missing > 0) return;
  state.listening = 0;
  events_.push(checked_sum(std::max(now_, state.last_arrival), step.delay),
               {id, Event::Kind::repetition_ends});
}

}  // namespace astra
