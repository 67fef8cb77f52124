#include <algorithm>

#include "astra_core/engine/engine_state.hpp"

// How the engine plays a region as one task of each member.

namespace astra {

// Every member waits for a collective that the last one joins, so none ends before that one enters.
void Engine::enter_region(const Running& run, const Region& region) {
  ranks_[run.id.rank].on_device = run;
  ranks_[run.id.rank].activity.enter_region(now_);
  const std::uint32_t number = options_.regions->group_of(run.id.rank);
  const Regions::Group& group = options_.regions->groups()[number];
  if (gangs_) {
    work_out_for_gang(run, region, group);
    return;
  }
  if (++in_region_[number] < group.ranks.size()) return;
  in_region_[number] = 0;

  entered_.clear();
  entries_.clear();
  for (const std::uint32_t rank : group.ranks) {
    entered_.push_back(ranks_[rank].on_device);
    entries_.push_back({entered_.back().start, graph_.ranks[rank].slowness});
  }
  if (!region.disturbed) {
    work_out_region(region, group);
    return;
  }
  const std::uint32_t index = stepped_.acquire();
  stepped_[index].enter(region, entered_, entries_);
  advance_region(index);
}

Time Engine::count_region_calls(const Region& region, const Regions::Group& group, Time end) {
  Time in_flight{};
  for (const auto& [task, binding, count] : region.calls) {
    const Time total = checked_product(group.durations[binding], count);
    in_flight = checked_sum(in_flight, total);
    outcome_.remembered_collectives += count;
    for (Observer* observer : options_.observers) {
      observer->comm_ops_ended({{group.ranks[0], task}, count, now_, end, total});
    }
  }
  return in_flight;
}

void Engine::work_out_for_gang(const Running& run, const Region& region,
                               const Regions::Group& group) {
  gangs_->enter_region(run.id.rank, now_, entries_);
  const GroupClocks& clocks = region_player_.play(region, entries_, group.durations);
  const Time in_flight = count_region_calls(region, group, clocks.time(clocks.members()[0].clock));
  const auto [end, times] =
      gangs_->end_region(run.id.rank, clocks, entries_, region.work, in_flight);
  end_region_at(end, run.id.rank, {times, own_path(run)});
}

void Engine::work_out_region(const Region& region, const Regions::Group& group) {
  const GroupClocks& clocks = region_player_.play(region, entries_, group.durations);
  const auto members = clocks.members();
  const Time in_flight = count_region_calls(region, group, clocks.time(members[0].clock));
  PathTree& paths = outcome_.paths;
  std::uint32_t path = kNone;
  for (std::size_t member = 0; member < members.size(); ++member) {
    if (member > 0 && members[member].origin == members[member - 1].origin) {
      paths.hold(path);
    } else {
      const Running& from = entered_[members[member].origin];
      path =
          paths.extend(paths.hold(from.cause), {from.id, from.start, from.start - clocks.time(0)});
    }
    end_region_at(clocks.time(members[member].clock), group.ranks[member],
                  {clocks.times(member, entered_[member].start, region.work, in_flight), path});
  }
  for (const Running& member : entered_) paths.release(member.cause);
}

void Engine::advance_region(std::uint32_t index) {
  SteppedRegion& region = stepped_[index];
  if (!region.advance(outcome_.paths)) {
    events_.push(region.launch().start, {Event::Kind::region_launches, index});
    return;
  }
  const Regions& regions = *options_.regions;
  const auto& ranks = regions.groups()[regions.group_of(region.launch().id.rank)].ranks;
  for (std::size_t member = 0; member < ranks.size(); ++member) {
    end_region_at(region.end(member), ranks[member],
                  {region.times(member), region.path(member, outcome_.paths)});
  }
  stepped_.release(index);
}

void Engine::launch_for_region(std::uint32_t index) {
  const TaskId id = stepped_[index].launch().id;
  const Call& call = graph_.calls[ranks_[id.rank].first_call + task(id).binding];
  const std::uint32_t number = instances_.acquire();
  instances_[number].region = index;
  player_.open(collective_owner(number), call.collective, task(id).account);
  player_.start(now_, collective_owner(number), 0);
  outcome_.tasks += graph_.communicator_sizes[call.communicator];
}

void Engine::resume_region(std::uint32_t index) {
  const auto [id, start] = stepped_[index].launch();
  for (Observer* observer : options_.observers) {
    observer->comm_ops_ended({id, 1, start, now_, now_ - start});
  }
  stepped_[index].end_collective(now_, outcome_.paths);
  advance_region(index);
}

void Engine::end_region_at(Time time, std::uint32_t rank, const RegionEnd& ending) {
  const std::uint32_t index = region_ends_.acquire();
  region_ends_[index] = ending;
  events_.push(std::max(time, now_), {Event::Kind::region_ends, rank, index});
}

void Engine::leave_region(std::uint32_t rank, std::uint32_t index) {
  const RegionEnd ending = region_ends_[index];
  region_ends_.release(index);
  if (gangs_) gangs_->leave_device(rank);
  RankState& state = ranks_[rank];
  const Region& region = *state.regions->at(state.on_device.id.task);
  state.activity.leave_region(now_, now_ - state.on_device.start, region.account, ending.times);
  go_on({rank, region.last}, region.tasks, ending.path, false);
}

}  // namespace astra
