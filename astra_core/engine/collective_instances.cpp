#include <algorithm>
#include <stdexcept>
#include <utility>

#include "astra_core/engine/engine_state.hpp"

// What ranks do together: messages and collectives.

namespace astra {

void Engine::send(const Running& run) {
  const std::uint32_t number = connection(run.id);
  const Connection& path = graph_.connections[number];
  const std::uint8_t account = task(run.id).account;
  const std::uint32_t index = messages_.acquire();
  messages_[index] = {
      .send = run, .number = outcome_.transfers++, .connection = number, .receiver = path.receiver};
  if (gangs_) gangs_->note_leads(run.id.rank, now_, message_leads_[index]);
  if (path.receiver != kNone) prefetch(ranks_[path.receiver].activity);
  network_.start(now_, {.id = {.owner = message_owner(index), .lane_phase = kNone},
                        .footprint = path.footprint,
                        .size = path.size,
                        .delay = path.delay,
                        .rate_cap = path.rate_cap,
                        .traffic_class = account});
  for (const std::uint32_t rank : {run.id.rank, path.receiver}) {
    if (rank != kNone) ranks_[rank].activity.begin_transfer(now_, account);
  }
}

void Engine::receive(const Running& run) {
  if (ConnectionState& state = connections_[connection(run.id)]; state.sends.empty()) {
    receiving_.push(state.receives, run);
  } else {
    end_at(now_, {run, arrived_.pop(state.sends).number});
  }
}

void Engine::deliver(std::uint32_t index) {
  const Message message = messages_[index];
  const Running& sent = message.send;
  messages_.release(index);
  for (const std::uint32_t rank : {sent.id.rank, message.receiver}) {
    if (rank != kNone) ranks_[rank].activity.end_transfer(now_, task(sent.id).account);
  }
  for (Observer* observer : options_.observers) {
    observer->comm_ops_ended(
        {.id = sent.id, .from = sent.start, .to = now_, .in_flight = now_ - sent.start});
  }
  if (gangs_) {
    for (const std::uint32_t rank : {sent.id.rank, message.receiver}) {
      if (rank != kNone) gangs_->end_with_leads(rank, now_, message_leads_[index]);
    }
  }
  PathTree& paths = outcome_.paths;
  const std::uint32_t path = own_path(sent);
  if (ConnectionState& state = connections_[message.connection]; state.receives.empty()) {
    if (message.receiver != kNone || !graph_.connections[message.connection].is_sink) {
      arrived_.push(state.sends, message);
    }
  } else {
    const Running taker = receiving_.pop(state.receives);
    const bool waited = taker.start < now_;
    if (waited) paths.release(taker.cause);
    end(ending_now(taker, sent.start, message.number), waited ? paths.hold(path) : own_path(taker));
  }
  end(ending_now(sent, sent.start, message.number), path);
}

void Engine::join(const Running& run, std::uint32_t binding) {
  const Call& made = graph_.calls[ranks_[run.id.rank].first_call + binding];
  const std::uint32_t size = graph_.communicator_sizes[made.communicator];
  Communicator& communicator = communicators_[made.communicator];
  const std::uint32_t position =
      calls_made_[communicator.first_counter + made.group_rank]++ - communicator.complete;
  if (position == communicator.open.size()) {
    communicator.open.push_back(instances_.acquire());
    CollectiveInstance& fresh = instances_[communicator.open.back()];
    fresh.first = run.id;
    fresh.last = {.start = Time::min()};
    fresh.first_start = run.start;
    fresh.communicator = made.communicator;
    fresh.account = task(run.id).account;
    fresh.collective = made.collective;
    fresh.joined = 0;
    fresh.unfinished = size;
    fresh.playing = false;
    fresh.members.assign(size, {});
  }
  const std::uint32_t number = communicator.open[position];
  CollectiveInstance& instance = instances_[number];
  if (instance.collective != made.collective) {
    if (!outcome_.disagreement) outcome_.disagreement.emplace(instance.first, run.id);
    return;
  }

  if (gangs_) join_as_gang(number, run.id.rank);
  const bool joint = graph_.schedule_of(made.collective).joint;
  instance.members[joint ? made.group_rank : made.member] = run;
  instance.first_start = std::min(instance.first_start, run.start);
  // Of two that come in one instant, a member that is played task by task counts as the later.
  if (is_stepped(run) ? run.start > instance.last.start : run.start >= instance.last.start) {
    instance.last = run;
  }
  const bool complete = ++instance.joined == size;
  const bool waits_for_all =
      joint || (isolated_ && graph_.collectives[made.collective].rounds != kNone);
  if (!waits_for_all) {
    if (instance.starting.empty()) to_launch_.push_back(number);
    instance.starting.push_back(made.member);
  }
  if (!complete) return;
  ++communicator.complete;
  communicator.open.erase(communicator.open.begin());
  Running& last = instance.last;
  last.cause = is_stepped(last) ? stepped_[last.cause].path_to(last.id.task, outcome_.paths)
                                : outcome_.paths.hold(last.cause);
  if (stepped_.size() > 0) {
    for (const Running& member : instance.members) {
      if (is_stepped(member)) stepped_[member.cause].drop_overtaken_path(outcome_.paths);
    }
  }
  launch_at_last_start(number);
}

void Engine::launch_unmatched(const Call& call, std::uint8_t account, const Running& members,
                              const Running& last, Time first_start) {
  const std::uint32_t number = instances_.acquire();
  CollectiveInstance& instance = instances_[number];
  instance.first = last.id;
  instance.last = last;
  instance.first_start = first_start;
  instance.communicator = call.communicator;
  instance.collective = call.collective;
  instance.account = account;
  instance.joined = instance.unfinished = 1;
  instance.playing = false;
  instance.members.assign(1, members);
  launch_at_last_start(number);
}

void Engine::launch_at_last_start(std::uint32_t number) {
  if (const Time start = instances_[number].last.start; start > now_) {
    events_.push(start, {.kind = Event::Kind::instance_launches, .whose = number});
  } else {
    put_in_flight(number);
  }
}

// Until now the members have waited for the last of them, and not for the network.
void Engine::put_in_flight(std::uint32_t number) {
  CollectiveInstance& instance = instances_[number];
  if (!instance.playing && instance.starting.empty()) {
    to_launch_.push_back(number);
    instance.starting.push_back(0);
  }
  for (const Running& member : instance.members) {
    if (member.id.rank != kNone && !is_stepped(member)) set_in_flight(member.id, true);
  }
}

void Engine::join_as_gang(std::uint32_t number, std::uint32_t rank) {
  const std::span<Time> latest = instance_starts_[number];
  if (instances_[number].joined == 0) std::ranges::fill(latest, Time{});
  std::ranges::transform(gangs_->starts(rank, now_), latest, latest.begin(),
                         [](Time own, Time others) { return std::max(own, others); });
}

// Each place in the gangs has a collective of its own. That began when its own last member joined,
// and is assumed to last as long as the one that was played.
void Engine::end_as_gang(std::uint32_t number, TaskId id) {
  const Call& call = graph_.calls[ranks_[id.rank].first_call + task(id).binding];
  if (!graph_.gangs.keeps_places[call.communicator]) {
    gangs_->end_together(id.rank, now_);
    return;
  }
  const Time last_start = instances_[number].last.start;
  scratch_.clear();
  for (const Time start : instance_starts_[number]) scratch_.push_back(last_start - start);
  gangs_->end_with_leads(id.rank, now_, scratch_);
}

void Engine::launch(std::uint32_t number) {
  CollectiveInstance& instance = instances_[number];
  const std::uint32_t members = graph_.schedule_of(instance.collective).members;
  const std::uint32_t rounds = graph_.collectives[instance.collective].rounds;
  if (isolated_ && (rounds != kNone || instance.starting.size() == members)) {
    ++outcome_.remembered_collectives;
    const bool staggered = rounds != kNone && instance.first_start < now_;
    clocks_.resize(members);
    for (std::uint32_t member = 0; member < members; ++member) {
      clocks_[member] = staggered
                            ? instance.members[member].start
                            : checked_sum(now_, isolated_->duration(instance.collective, member));
    }
    if (staggered) play_rounds(graph_.rounds[rounds], clocks_, scratch_);
    for (std::uint32_t member = 0; member < members; ++member) {
      events_.push(clocks_[member], {Event::Kind::member_ends, number, member});
    }
  } else {
    const std::uint32_t owner = collective_owner(number);
    if (!std::exchange(instance.playing, true)) {
      player_.open(owner, instance.collective, instance.account);
    }
    for (const std::uint32_t member : instance.starting) player_.start(now_, owner, member);
  }
  instance.starting.clear();
}

void Engine::end_member(std::uint32_t number, std::uint32_t member) {
  // Ending a task may begin another collective, and so move the instances.
  const auto instance = [&]() -> CollectiveInstance& { return instances_[number]; };
  const std::uint32_t collective = instance().collective;
  const std::uint32_t size = size32(instance().members);
  const bool joint = graph_.schedule_of(collective).joint;
  const bool in_flight = instance().joined == size;
  const Running last = instance().last;
  const bool waited =
      joint || (in_flight && now_ - last.start >= graph_.collectives[collective].least_wait);
  PathTree& paths = outcome_.paths;
  const std::uint32_t through_last =
      waited
          ? paths.extend(paths.hold(last.cause), {.id = last.id,
                                                  .start = last.start,
                                                  .lateness = last.start - instance().first_start})
          : kNone;
  std::uint32_t can_step = 0;
  for (std::uint32_t place = joint ? 0 : member; place < (joint ? size : member + 1); ++place) {
    const Running run = std::exchange(instance().members[place], {});
    --instance().unfinished;
    if (is_stepped(run)) {
      const SteppedRegion::Flight flight{
          .start = last.start, .end = now_, .path = paths.hold(through_last)};
      if (run.round == kSteppedSet) {
        end_for_lockstep_set(run.cause, run.id, flight);
      } else if (run.round == kSteppedGroup) {
        can_step = size32(group_instances_[run.cause].joined);
        end_for_group(run.cause, run.id.task, flight);
      } else if (stepped_[run.cause].end_collective(run.id.task, flight)) {
        to_step_.push_back(run.cause);
        ++can_step;
      }
      continue;
    }
    if (in_flight) set_in_flight(run.id, false);
    if (gangs_) end_as_gang(number, run.id);
    if (waited) paths.release(run.cause);
    end(ending_now(run, in_flight ? last.start : run.start),
        waited ? paths.hold(through_last) : own_path(run));
  }
  paths.release(through_last);
  if (can_step > 1 && can_step == graph_.communicator_sizes[instance().communicator]) {
    form_lockstep_set(instance().communicator);
  }
  if (instance().unfinished > 0) return;
  for (Observer* observer : options_.observers) {
    observer->comm_ops_ended(
        {.id = last.id, .from = last.start, .to = now_, .in_flight = now_ - last.start});
  }
  paths.release(last.cause);
  instances_.release(number);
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
  if (speed_changes && rank.computing && graph_.overlap_loss > 0) {
    const double speed = 1 - graph_.overlap_loss;
    const SpeedProfile* profile = graph_.speed_profile_of(id.rank);
    const Time left = profile == nullptr ? rank.compute_end - now_
                                         : profile->work_between(now_, rank.compute_end);
    compute_for(id.rank, scaled(left, in_flight ? 1 / speed : speed));
  }
}

void Engine::find_stalls() {
  for (const Communicator& communicator : communicators_) {
    if (communicator.open.empty()) continue;
    std::uint32_t absent = 0;
    while (calls_made_[communicator.first_counter + absent] > communicator.complete) ++absent;
    for (const std::uint32_t number : communicator.open) {
      const CollectiveInstance& instance = instances_[number];
      for (const Running& member : instance.members) {
        if (member.id.rank != kNone) outcome_.stalls.push_back({member.id, absent});
      }
      // The root of a broadcast may have finished without the others.
      if (instance.unfinished < instance.members.size()) {
        outcome_.stalls.push_back({instance.first, absent});
      }
    }
  }
  for (const ConnectionState& state : connections_) {
    if (!state.receives.empty()) outcome_.stalls.push_back({receiving_.front(state.receives).id});
    if (!state.sends.empty()) outcome_.stalls.push_back({arrived_.front(state.sends).send.id});
  }
  const auto unfinished = [](const RankState& rank) { return rank.tasks_left > 0; };
  if (outcome_.stalls.empty() && std::ranges::any_of(ranks_, unfinished)) {
    throw std::logic_error{"a rank has work left, and waits for nobody"};
  }
}

}  // namespace astra
