#include <algorithm>

#include "astra_core/engine/engine_state.hpp"

// How the engine plays a region as one task of each member.

namespace astra {

void Engine::enter_region(const Running& run, const Region& region) {
  ranks_[run.id.rank].on_device = run;
  ranks_[run.id.rank].activity.enter_region(now_);
  if (region.is_stepped) {
    const std::uint32_t index = to_step_.emplace_back(stepped_.acquire());
    stepped_[index].enter(region, run, graph_.ranks[run.id.rank].slowness);
    return;
  }
  const std::uint32_t number = options_.regions->group_of(run.id.rank);
  const Regions::Group& group = options_.regions->groups()[number];
  if (gangs_) {
    work_out_for_gang(run, region, group);
    return;
  }
  // Each member waits for a collective that the last one joins, so none ends before that one
  // enters.
  if (++in_region_[number] < group.ranks.size()) return;
  in_region_[number] = 0;

  entered_.clear();
  entries_.clear();
  for (const std::uint32_t rank : group.ranks) {
    entered_.push_back(ranks_[rank].on_device);
    entries_.push_back({.start = entered_.back().start, .slowness = graph_.ranks[rank].slowness});
  }
  work_out_region(region, group);
}

Time Engine::count_region_calls(const Region& region, const Regions::Group& group, Time start,
                                Time end) {
  Time in_flight{};
  for (const auto& [task, binding, count] : region.calls) {
    const Time total = checked_product(group.durations[binding], count);
    in_flight = checked_sum(in_flight, total);
    outcome_.remembered_collectives += count;
    for (Observer* observer : options_.observers) {
      observer->comm_ops_ended({.id = {.rank = group.ranks[0], .task = task},
                                .count = count,
                                .from = start,
                                .to = end,
                                .in_flight = total});
    }
  }
  return in_flight;
}

void Engine::work_out_for_gang(const Running& run, const Region& region,
                               const Regions::Group& group) {
  gangs_->enter_region(run.id.rank, now_, entries_);
  const GroupClocks& clocks = region_player_.play(region, entries_, group.durations);
  const Time in_flight =
      count_region_calls(region, group, now_, clocks.time(clocks.members()[0].clock));
  const auto [end, times] =
      gangs_->end_region(run.id.rank, clocks, entries_, region.work, in_flight);
  end_region_at(end, run.id.rank, {.times = times, .path = own_path(run)});
}

void Engine::work_out_region(const Region& region, const Regions::Group& group) {
  const GroupClocks& clocks = region_player_.play(region, entries_, group.durations);
  const auto members = clocks.members();
  const Time in_flight = count_region_calls(region, group, now_, clocks.time(members[0].clock));
  PathTree& paths = outcome_.paths;
  std::uint32_t path = kNone;
  for (std::size_t member = 0; member < members.size(); ++member) {
    if (member > 0 && members[member].origin == members[member - 1].origin) {
      paths.hold(path);
    } else {
      const Running& from = entered_[members[member].origin];
      path = paths.extend(
          paths.hold(from.cause),
          {.id = from.id, .start = from.start, .lateness = from.start - clocks.time(0)});
    }
    end_region_at(clocks.time(members[member].clock), group.ranks[member],
                  {.times = clocks.times(member, entered_[member].start, region.work, in_flight),
                   .path = path});
  }
  for (const Running& member : entered_) paths.release(member.cause);
}

// A rank's clock is never behind the engine's, since it goes on as soon as its wait's end is known.
void Engine::step_region(std::uint32_t index) {
  using Stop = SteppedRegion::Stop;
  SteppedRegion& region = stepped_[index];
  Stop stop = region.advance(outcome_.paths);
  for (; stop == Stop::joins; stop = region.advance(outcome_.paths)) {
    if (region.joining().is_own) {
      join_own_group(index);
    } else {
      join_by_matching(index);
    }
  }
  if (stop == Stop::waits) return;
  events_.push(region.clock(),
               {.kind = Event::Kind::stepped_region_ends, .whose = region.rank(), .which = index});
}

void Engine::step_regions() {
  // A set that parts gives its ranks back to `to_step_`, and stepping a rank never forms a set.
  for (const std::uint32_t number : sets_to_step_) step_lockstep_set(number);
  sets_to_step_.clear();
  while (!to_step_.empty()) {
    const std::uint32_t index = to_step_.back();
    to_step_.pop_back();
    step_region(index);
  }
}

void Engine::join_by_matching(std::uint32_t index) {
  const SteppedRegion& member = stepped_[index];
  ++outcome_.tasks;
  join({.id = {.rank = member.rank(), .task = member.joining().task},
        .round = kSteppedRank,
        .cause = index,
        .start = member.clock()},
       member.joining().operand);
}

void Engine::join_own_group(std::uint32_t index) {
  const SteppedRegion& member = stepped_[index];
  const std::uint32_t number = options_.regions->group_of(member.rank());
  const Regions::Group& group = options_.regions->groups()[number];
  GroupInstance& instance = group_instances_[number];
  const Time start = member.clock();
  if (instance.joined.empty() || start < instance.first_start) instance.first_start = start;
  if (instance.joined.empty() || start >= instance.last_start) {
    instance.last = index;
    instance.last_start = start;
  }
  instance.joined.push_back(index);
  if (instance.joined.size() < group.ranks.size()) return;

  PathTree& paths = outcome_.paths;
  const Region::Step& step = member.joining();
  const SteppedRegion& last = stepped_[instance.last];
  const TaskId id{.rank = last.rank(), .task = step.task};
  const std::uint32_t path = last.path_to(step.task, paths);
  if (!step.is_isolated) {
    outcome_.tasks += std::ssize(group.ranks);
    launch_unmatched(graph_.calls_of(id.rank)[step.operand], step.account,
                     {.id = id, .round = kSteppedGroup, .cause = number},
                     {.id = id, .cause = path, .start = instance.last_start}, instance.first_start);
    return;
  }
  const PathStep through{.id = id,
                         .start = instance.last_start,
                         .lateness = instance.last_start - instance.first_start};
  end_for_group(number, step.task,
                {.start = through.start,
                 .end = checked_sum(through.start, group.durations[step.operand]),
                 .path = paths.extend(path, through)});
}

void Engine::end_for_group(std::uint32_t number, std::uint32_t task,
                           const SteppedRegion::Flight& flight) {
  std::vector<std::uint32_t>& joined = group_instances_[number].joined;
  for (const std::uint32_t member : joined) {
    outcome_.paths.hold(flight.path);
    if (stepped_[member].end_collective(task, flight)) to_step_.push_back(member);
  }
  outcome_.paths.release(flight.path);
  joined.clear();
}

void Engine::end_region_at(Time time, std::uint32_t rank, const RegionEnd& ending) {
  const std::uint32_t index = region_ends_.acquire();
  region_ends_[index] = ending;
  events_.push(std::max(time, now_),
               {.kind = Event::Kind::region_ends, .whose = rank, .which = index});
}

void Engine::leave_region(std::uint32_t rank, std::uint32_t index) {
  const RegionEnd ending = region_ends_[index];
  region_ends_.release(index);
  if (gangs_) gangs_->leave_device(rank);
  RankState& state = ranks_[rank];
  const Region& region = *state.regions->at(state.on_device.id.task);
  const RegionAccount booked{
      .exposed = ending.times.exposed, .hidden = ending.times.hidden, .account = region.account};
  state.activity.leave_region(now_, now_ - state.on_device.start, ending.times, {&booked, 1});
  go_on({.rank = rank, .task = region.last}, region.tasks, ending.path, false);
}

void Engine::leave_stepped_region(std::uint32_t rank, std::uint32_t index) {
  RankState& state = ranks_[rank];
  const Region& region = *state.regions->at(state.on_device.id.task);
  const Regions::Group& group = options_.regions->groups()[options_.regions->group_of(rank)];
  if (rank == group.ranks[0]) count_region_calls(region, group, state.on_device.start, now_);
  SteppedRegion& run = stepped_[index];
  state.activity.leave_region(now_, now_ - state.on_device.start, run.times(), run.accounts());
  const std::uint32_t path = run.take_path(outcome_.paths);
  stepped_.release(index);
  go_on({.rank = rank, .task = region.last}, region.tasks, path, false);
}

}  // namespace astra
