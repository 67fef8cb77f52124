#include "astra_core/engine/lockstep_sets.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "astra_core/engine/engine_state.hpp"

namespace astra {

LockstepRanks::LockstepRanks(const ExecutionGraph& graph, const Regions& regions,
                             std::vector<std::uint32_t> ranks)
    : graph_{graph}, ranks_{std::move(ranks)} {
  std::ranges::sort(ranks_);
  const Regions::Group& first = regions.groups()[regions.group_of(ranks_[0])];
  std::size_t in_whole_groups = 0;
  for (const std::uint32_t rank : ranks_) {
    const Regions::Group& group = regions.groups()[regions.group_of(rank)];
    if (group.program != first.program || group.durations != first.durations ||
        graph.ranks[rank].slowness != graph.ranks[ranks_[0]].slowness) {
      return;
    }
    const auto is_among = [&](std::uint32_t one) {
      return std::ranges::binary_search(ranks_, one);
    };
    if (rank == group.ranks[0] && std::ranges::all_of(group.ranks, is_among)) {
      in_whole_groups += group.ranks.size();
    }
  }
  if (in_whole_groups < ranks_.size()) return;
  durations_ = first.durations;
  parts_.resize(graph.program_of(ranks_[0]).calls);
}

std::vector<LockstepRanks::Part> LockstepRanks::find_parts(std::uint32_t binding) const {
  std::vector<Part> parts;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> callers;
  for (const std::uint32_t rank : ranks_) {
    const Call& call = graph_.calls_of(rank)[binding];
    if (callers[{call.communicator, call.collective}]++ > 0) continue;
    parts.push_back({.rank = rank, .call = call});
  }
  for (const auto& [called, count] : callers) {
    if (count != graph_.communicator_sizes[called.first]) return {};
  }
  return parts;
}

void Engine::form_lockstep_set(std::uint32_t communicator) {
  const std::span members = std::span{to_step_}.last(graph_.communicator_sizes[communicator]);
  std::unique_ptr<LockstepRanks>& ranks = communicators_[communicator].lockstep;
  if (!ranks) {
    std::vector<std::uint32_t> list;
    list.reserve(members.size());
    for (const std::uint32_t member : members) list.push_back(stepped_[member].rank());
    ranks = std::make_unique<LockstepRanks>(graph_, *options_.regions, std::move(list));
  }
  if (!ranks->are_alike()) return;
  for (const std::uint32_t member : members) {
    stepped_[member].end_wait(outcome_.paths);
    if (!stepped_[member].is_level_with(stepped_[members[0]])) return;
  }
  const std::uint32_t number = sets_to_step_.emplace_back(lockstep_sets_.acquire());
  LockstepSet& set = lockstep_sets_[number];
  set.ranks = ranks.get();
  set.run = stepped_.acquire();
  set.members.assign(members.begin(), members.end());
  set.is_due = true;
  stepped_[set.run].stand_for(stepped_[members[0]], outcome_.paths);
  to_step_.resize(to_step_.size() - members.size());
}

void Engine::step_lockstep_set(std::uint32_t number) {
  using Stop = SteppedRegion::Stop;
  LockstepSet& set = lockstep_sets_[number];
  set.is_due = false;
  if (!set.launched.empty() && !end_lockstep_wait(number)) return;
  PathTree& paths = outcome_.paths;
  SteppedRegion& run = stepped_[set.run];
  Stop stop = run.advance(paths);
  for (; stop == Stop::joins; stop = run.advance(paths)) {
    const Region::Step& step = run.joining();
    if (step.is_isolated) {
      const PathStep through{.id = {.rank = run.rank(), .task = step.task}, .start = run.clock()};
      run.end_collective(step.task,
                         {.start = run.clock(),
                          .end = checked_sum(run.clock(), set.ranks->isolated_time(step.operand)),
                          .path = paths.extend(run.path_to(step.task, paths), through)});
    } else if (set.ranks->parts(step.operand).empty()) {
      break;
    } else {
      launch_for_lockstep_set(number, step);
    }
  }
  if (stop == Stop::waits) return;
  const std::size_t first = to_step_.size();
  to_step_.insert(to_step_.end(), set.members.begin(), set.members.end());
  part_lockstep_set(number);
  if (stop == Stop::ends) return;
  for (const std::uint32_t member : std::span{to_step_}.subspan(first)) join_by_matching(member);
}

// Every rank of these collectives is in the set, so none of their calls needs to be matched.
void Engine::launch_for_lockstep_set(std::uint32_t number, const Region::Step& step) {
  LockstepSet& set = lockstep_sets_[number];
  const SteppedRegion& run = stepped_[set.run];
  const std::uint32_t path = run.path_to(step.task, outcome_.paths);
  for (const auto& [rank, call] : set.ranks->parts(step.operand)) {
    const TaskId id{.rank = rank, .task = step.task};
    set.launched.push_back({.id = id, .binding = step.operand, .communicator = call.communicator});
    launch_unmatched(call, step.account, {.id = id, .round = kSteppedSet, .cause = number},
                     {.id = id, .cause = outcome_.paths.hold(path), .start = run.clock()},
                     run.clock());
  }
  outcome_.paths.release(path);
  outcome_.tasks += std::ssize(set.members);
}

void Engine::end_for_lockstep_set(std::uint32_t number, TaskId id,
                                  const SteppedRegion::Flight& flight) {
  LockstepSet& set = lockstep_sets_[number];
  std::ranges::find_if(set.launched, [&](const LockstepSet::Launched& launched) {
    return launched.id.rank == id.rank && launched.id.task == id.task;
  })->flight = flight;
  if (set.run == kNone) {
    hand_out_flights(number);
  } else if (!std::exchange(set.is_due, true)) {
    sets_to_step_.push_back(number);
  }
}

// No rank could go on before now, or the set would have parted then. So if all the collectives have
// ended, every rank's wait ends now.
bool Engine::end_lockstep_wait(std::uint32_t number) {
  using Launched = LockstepSet::Launched;
  LockstepSet& set = lockstep_sets_[number];
  std::vector<Launched>& all = set.launched;
  const auto one_has_ended = [&](const Launched& like) {
    return std::ranges::any_of(
        all, [&](const Launched& one) { return one.id.task == like.id.task && one.flight; });
  };
  if (!one_has_ended(all.front()) || !one_has_ended(all.back())) return false;
  const auto all_have = [&](Time SteppedRegion::Flight::* time) {
    return std::ranges::all_of(all, [&](const Launched& one) {
      return one.flight && *one.flight.*time == *all[0].flight.*time;
    });
  };
  if (!all_have(&SteppedRegion::Flight::start) && !all_have(&SteppedRegion::Flight::end)) {
    part_lockstep_set(number);
    return false;
  }
  // Of the collectives of one task, the last to end stands for all.
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (place + 1 < all.size() && all[place + 1].id.task == all[place].id.task) {
      if (all[place].flight->end > all[place + 1].flight->end)
        std::swap(all[place], all[place + 1]);
      outcome_.paths.release(all[place].flight->path);
    } else {
      stepped_[set.run].end_collective(all[place].id.task, *all[place].flight);
    }
  }
  all.clear();
  return true;
}

void Engine::part_lockstep_set(std::uint32_t number) {
  LockstepSet& set = lockstep_sets_[number];
  SteppedRegion& run = stepped_[set.run];
  for (const std::uint32_t member : set.members) stepped_[member].catch_up(run, outcome_.paths);
  run.drop_path(outcome_.paths);
  stepped_.release(std::exchange(set.run, kNone));
  hand_out_flights(number);
}

void Engine::hand_out_flights(std::uint32_t number) {
  LockstepSet& set = lockstep_sets_[number];
  const auto is_in = [&](std::uint32_t member, const LockstepSet::Launched& launched) {
    return graph_.calls_of(stepped_[member].rank())[launched.binding].communicator ==
           launched.communicator;
  };
  std::erase_if(set.launched, [&](const LockstepSet::Launched& launched) {
    if (!launched.flight) return false;
    for (const std::uint32_t member : set.members) {
      if (!is_in(member, launched)) continue;
      outcome_.paths.hold(launched.flight->path);
      if (stepped_[member].end_collective(launched.id.task, *launched.flight)) {
        to_step_.push_back(member);
      }
    }
    outcome_.paths.release(launched.flight->path);
    return true;
  });
  if (set.launched.empty()) {
    lockstep_sets_.release(number);
    return;
  }
  std::erase_if(set.members, [&](std::uint32_t member) {
    return std::ranges::none_of(set.launched, [&](const auto& one) { return is_in(member, one); });
  });
}

}  // namespace astra
