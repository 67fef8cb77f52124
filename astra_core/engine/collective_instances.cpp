#include <algorithm>
#include <stdexcept>
#include <utility>

#include "astra_core/engine/engine_state.hpp"

// What ranks do together: messages and collectives.

namespace astra {

void Engine::send(const Running& run) {
  const std::uint32_t box_number = connection(run.id);
  const Connection& box = graph_.connections[box_number];
  const std::uint8_t account = task(run.id).account;
  const std::uint32_t index = messages_.acquire();
  messages_[index] = {run, outcome_.transfers++, box_number, box.receiver};
  if (gangs_) gangs_->note_leads(run.id.rank, now_, message_leads_[index]);
  if (box.receiver != kNone) prefetch(ranks_[box.receiver].activity);
  network_.start(now_, {.id = {message_owner(index), kNone, 0},
                        .footprint = box.footprint,
                        .size = box.size,
                        .delay = box.delay,
                        .rate_cap = box.rate_cap,
                        .traffic_class = account});
  for (const std::uint32_t rank : {run.id.rank, box.receiver}) {
    if (rank != kNone) ranks_[rank].activity.begin_transfer(now_, account);
  }
}

void Engine::receive(const Running& run) {
  if (ConnectionState& box = connections_[connection(run.id)]; box.sends.empty()) {
    receiving_.push(box.receives, run);
  } else {
    end_at(now_, {run, arrived_.pop(box.sends).number});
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
    observer->comm_ops_ended({sent.id, 1, sent.start, now_, now_ - sent.start});
  }
  if (gangs_) {
    for (const std::uint32_t rank : {sent.id.rank, message.receiver}) {
      if (rank != kNone) gangs_->end_with_leads(rank, now_, message_leads_[index]);
    }
  }
  PathTree& paths = outcome_.paths;
  const std::uint32_t path = own_path(sent);
  if (ConnectionState& box = connections_[message.connection]; box.receives.empty()) {
    if (message.receiver != kNone || !graph_.connections[message.connection].is_sink) {
      arrived_.push(box.sends, message);
    }
  } else {
    const Running taker = receiving_.pop(box.receives);
    const bool waited = taker.start < now_;
    if (waited) paths.release(taker.cause);
    end({taker.id, taker.start, now_, sent.start, message.number},
        waited ? paths.hold(path) : own_path(taker));
  }
  end({sent.id, sent.start, now_, sent.start, message.number}, path);
}

void Engine::join(const Running& run) {
  const Call& made = graph_.calls[ranks_[run.id.rank].first_call + task(run.id).binding];
  const std::uint32_t group_ranks = graph_.communicator_sizes[made.communicator];
  Communicator& communicator = communicators_[made.communicator];
  const std::uint32_t position =
      calls_made_[communicator.first_group_rank + made.group_rank]++ - communicator.complete;
  if (position == communicator.open.size()) {
    communicator.open.push_back(operations_.acquire());
    CollectiveInstance& fresh = operations_[communicator.open.back()];
    fresh.first = run.id;
    fresh.first_start = now_;
    fresh.collective = made.collective;
    fresh.joined = 0;
    fresh.unfinished = group_ranks;
    fresh.playing = false;
    fresh.region = kNone;
    fresh.members.assign(group_ranks, {});
  }
  const std::uint32_t number = communicator.open[position];
  CollectiveInstance& operation = operations_[number];
  if (operation.collective != made.collective) {
    if (!outcome_.disagreement) outcome_.disagreement.emplace(operation.first, run.id);
    return;
  }

  if (gangs_) join_as_gang(number, run.id.rank);
  const bool joint = graph_.schedule_of(made.collective).joint;
  operation.members[joint ? made.group_rank : made.member] = run;
  const bool complete = ++operation.joined == group_ranks;
  const bool waits_for_all =
      joint || (isolated_ && graph_.collectives[made.collective].rounds != kNone);
  if (!waits_for_all || complete) {
    if (operation.starting.empty()) to_launch_.push_back(number);
    operation.starting.push_back(made.member);
  }
  if (!complete) return;
  operation.last = run;
  outcome_.paths.hold(run.cause);
  ++communicator.complete;
  communicator.open.erase(communicator.open.begin());
  // Until now its members have waited for a straggler, and not for the network.
  for (const Running& member : operation.members) {
    if (member.id.rank != kNone) set_in_flight(member.id, true);
  }
}

void Engine::join_as_gang(std::uint32_t number, std::uint32_t rank) {
  const std::span<Time> latest = operation_starts_[number];
  if (operations_[number].joined == 0) std::ranges::fill(latest, Time{});
  std::ranges::transform(gangs_->starts(rank, now_), latest, latest.begin(),
                         [](Time own, Time others) { return std::max(own, others); });
}

// The collective of each place began with its own last member, and is taken to last as long.
void Engine::end_as_gang(std::uint32_t number, TaskId id) {
  const Call& call = graph_.calls[ranks_[id.rank].first_call + task(id).binding];
  if (!graph_.gangs.keeps_places[call.communicator]) {
    gangs_->end_together(id.rank, now_);
    return;
  }
  const Time last_start = operations_[number].last.start;
  scratch_.clear();
  for (const Time start : operation_starts_[number]) scratch_.push_back(last_start - start);
  gangs_->end_with_leads(id.rank, now_, scratch_);
}

void Engine::launch(std::uint32_t number) {
  CollectiveInstance& operation = operations_[number];
  const std::uint32_t members = graph_.schedule_of(operation.collective).members;
  const std::uint32_t rounds = graph_.collectives[operation.collective].rounds;
  if (isolated_ && (rounds != kNone || operation.starting.size() == members)) {
    ++outcome_.remembered_collectives;
    const bool staggered = rounds != kNone && operation.first_start < now_;
    clocks_.resize(members);
    for (std::uint32_t member = 0; member < members; ++member) {
      clocks_[member] = staggered
                            ? operation.members[member].start
                            : checked_sum(now_, isolated_->duration(operation.collective, member));
    }
    if (staggered) play_rounds(graph_.rounds[rounds], clocks_, scratch_);
    for (std::uint32_t member = 0; member < members; ++member) {
      events_.push(clocks_[member], {Event::Kind::member_ends, number, member});
    }
  } else {
    const std::uint32_t owner = collective_owner(number);
    if (!std::exchange(operation.playing, true)) {
      player_.open(owner, operation.collective, task(operation.first).account);
    }
    for (const std::uint32_t member : operation.starting) player_.start(now_, owner, member);
  }
  operation.starting.clear();
}

void Engine::end_member(std::uint32_t number, std::uint32_t member) {
  if (const std::uint32_t region = operations_[number].region; region != kNone) {
    operations_.release(number);
    resume_region(region);
    return;
  }
  // Ending a task may begin another collective, and so move the operations.
  const auto operation = [&]() -> CollectiveInstance& { return operations_[number]; };
  const std::uint32_t collective = operation().collective;
  const std::uint32_t group_ranks = size32(operation().members);
  const bool joint = graph_.schedule_of(collective).joint;
  const bool in_flight = operation().joined == group_ranks;
  const Running last = operation().last;
  const bool waited = in_flight && now_ - last.start >= graph_.collectives[collective].least_wait;
  PathTree& paths = outcome_.paths;
  const std::uint32_t through_last =
      waited ? paths.extend(paths.hold(last.cause),
                            {last.id, last.start, last.start - operation().first_start})
             : kNone;
  for (std::uint32_t place = joint ? 0 : member; place < (joint ? group_ranks : member + 1);
       ++place) {
    const Running run = std::exchange(operation().members[place], {});
    --operation().unfinished;
    if (in_flight) set_in_flight(run.id, false);
    if (gangs_) end_as_gang(number, run.id);
    if (waited) paths.release(run.cause);
    end({run.id, run.start, now_, in_flight ? last.start : run.start},
        waited ? paths.hold(through_last) : own_path(run));
  }
  paths.release(through_last);
  if (operation().unfinished > 0) return;
  for (Observer* observer : options_.observers) {
    observer->comm_ops_ended({last.id, 1, last.start, now_, now_ - last.start});
  }
  paths.release(last.cause);
  operations_.release(number);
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
    while (calls_made_[communicator.first_group_rank + absent] > communicator.complete) ++absent;
    for (const std::uint32_t number : communicator.open) {
      const CollectiveInstance& operation = operations_[number];
      for (const Running& member : operation.members) {
        if (member.id.rank != kNone) outcome_.stalls.push_back({member.id, absent});
      }
      // The root of a broadcast may have finished without the others.
      if (operation.unfinished < operation.members.size()) {
        outcome_.stalls.push_back({operation.first, absent});
      }
    }
  }
  for (const ConnectionState& box : connections_) {
    if (!box.receives.empty()) outcome_.stalls.push_back({receiving_.front(box.receives).id});
    if (!box.sends.empty()) outcome_.stalls.push_back({arrived_.front(box.sends).send.id});
  }
  const auto unfinished = [](const RankState& rank) { return rank.tasks_left > 0; };
  if (outcome_.stalls.empty() && std::ranges::any_of(ranks_, unfinished)) {
    throw std::logic_error{"a rank has work left, and waits for nobody"};
  }
}

}  // namespace astra
