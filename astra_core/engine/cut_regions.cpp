#include "astra_core/engine/cut_regions.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

namespace astra {
namespace {

/// With fewer collectives, a region saves less than it costs.
constexpr std::int64_t kLeastRegionCollectives = 2;
/// A rank's collective in a stepped region, with its compute, costs about this share of a task.
constexpr double kSteppedCollectiveCost = 0.25;

/// A set of a rank's slots. All from 63 on, and the lack of a slot, share one bit.
using SlotSet = std::uint64_t;
constexpr std::uint32_t kLastSlotBit = 63;

SlotSet slot_set_of(const Task& task) { return SlotSet{1} << std::min(task.slot, kLastSlotBit); }

class RegionCutter {
 public:
  RegionCutter(const TaskGraph& program, const std::vector<CallRole>& roles, RegionRules rules)
      : program_{program},
        tasks_{program.tasks},
        order_{*program.dependencies},
        roles_{roles},
        rules_{rules} {}

  ProgramRegions cut() {
    ProgramRegions found;
    if (!find_predecessors() || !find_concurrent_tasks()) return found;
    for (std::uint32_t loop = size32(order_.loops()); loop-- > 0;) {
      loops_from_.emplace(order_.loops()[loop].first, loop);
    }
    within_.assign(tasks_.size(), kNone);
    if (!rules_.is_exposed) cut_isolated();
    if (rules_.may_step) cut_stepped();

    found.starting_at.assign(tasks_.size(), kNone);
    for (std::uint32_t number = 0; number < regions_.size(); ++number) {
      Region& region = regions_[number];
      if (within_[region.first] != number) continue;
      found.starting_at[region.first] = size32(found.regions);
      found.tasks_saved += (region.tasks - 1 - region.on_network) * runs_outside(region);
      found.regions.push_back(std::move(region));
    }
    return found;
  }

 private:
  using Kind = Region::Step::Kind;

  [[nodiscard]] bool has_role(const Task& task, CallRole role) const {
    return task.kind == Task::Kind::collective && roles_[task.binding] == role;
  }
  [[nodiscard]] static bool is_in_chain(const Task& task) {
    return task.kind == Task::Kind::compute || task.kind == Task::Kind::repeat;
  }

  /// The region replaces any that it covers.
  void keep(Region region) {
    std::fill(within_.begin() + region.first, within_.begin() + region.last + 1, size32(regions_));
    regions_.push_back(std::move(region));
  }

  /// Cuts the regions that can be worked out.
  void cut_isolated() {
    for (std::uint32_t first = 0; first < tasks_.size(); ++first) {
      if (tasks_[first].kind != Task::Kind::compute || rivals_beside_[first] > 0) continue;
      Region region = grow(first, false);
      first = region.last;
      if (region.collectives >= kLeastRegionCollectives) keep(std::move(region));
    }
  }

  /// Cuts stepped regions where they cost less than the tasks and regions that they replace.
  void cut_stepped() {
    for (std::uint32_t first = 0; first < tasks_.size(); ++first) {
      if (tasks_[first].kind != Task::Kind::compute || !is_boundary(first, &Region::first))
        continue;
      Region region = grow(first, true);
      first = region.last;
      std::int64_t replaced = 0;
      for (std::uint32_t task = region.first; task <= region.last; ++task) {
        if (!is_boundary(task, &Region::first)) continue;
        replaced +=
            within_[task] == kNone ? order_.runs(task) : runs_outside(regions_[within_[task]]);
      }
      const double cost = 1 + (kSteppedCollectiveCost * static_cast<double>(region.collectives));
      if (region.collectives >= kLeastRegionCollectives &&
          cost * static_cast<double>(runs_outside(region)) < static_cast<double>(replaced)) {
        keep(std::move(region));
      }
    }
  }

  /// Whether the task is in no region, or is at this end of its region.
  [[nodiscard]] bool is_boundary(std::uint32_t task, std::uint32_t Region::* end) const {
    return within_[task] == kNone || regions_[within_[task]].*end == task;
  }

  /// Fails if an edge leads backwards.
  bool find_predecessors() {
    std::vector<Dependencies::Edge> reversed;
    for (std::uint32_t task = 0; task < tasks_.size(); ++task) {
      for (const std::uint32_t next : order_.successors(task)) {
        if (next <= task) return false;
        reversed.push_back({next, task});
      }
    }
    predecessors_ = {size32(tasks_), reversed};
    return true;
  }

  /// Finds, for each task of the chain, the tasks that are neither sure to be over by then nor sure
  /// to come later, and notes their slots and how many are rivals. Fails if there is no chain.
  bool find_concurrent_tasks() {
    const std::uint32_t count = size32(tasks_);
    std::vector<std::uint32_t> from(count);  // One past its last ancestor in the chain.
    std::uint32_t chain_end = 0;
    SlotSet streams = 0;  // The slots of collectives, which are the only ones that matter.
    for (std::uint32_t task = 0; task < count; ++task) {
      if (tasks_[task].kind == Task::Kind::collective) streams |= slot_set_of(tasks_[task]);
      if (is_in_chain(tasks_[task])) {
        if (from[task] != chain_end) return false;
        from[task] = chain_end = task + 1;
      }
      for (const std::uint32_t next : order_.successors(task)) {
        from[next] = std::max(from[next], from[task]);
      }
    }
    std::vector<std::uint32_t> until(count, count);  // Its first descendant in the chain.
    std::map<SlotSet, std::vector<std::int32_t>> on_slots;
    rivals_beside_.assign(count + 1, 0);
    for (std::uint32_t task = count; task-- > 0;) {
      const Task& what = tasks_[task];
      for (const std::uint32_t next : order_.successors(task)) {
        until[task] = std::min(until[task], until[next]);
      }
      if (is_in_chain(what)) until[task] = task;
      const bool has_slot = what.slot != kNone || what.kind == Task::Kind::collective;
      if (is_in_chain(what) || !has_slot || (slot_set_of(what) & streams) == 0) continue;
      std::uint32_t begin = from[task];
      // A run that outlasts its round is beside all of the next.
      for (std::uint32_t loop = order_.loop_of(task);
           loop != kNone && order_.loops()[loop].last < until[task];
           loop = order_.loop_around(loop)) {
        begin = std::min(begin, order_.loops()[loop].first);
      }
      const auto note_in = [&](std::vector<std::int32_t>& steps) {
        ++steps[begin];
        --steps[until[task]];
      };
      note_in(on_slots.try_emplace(slot_set_of(what), count + 1).first->second);
      if (has_role(what, CallRole::rival)) note_in(rivals_beside_);
    }
    std::inclusive_scan(rivals_beside_.begin(), rivals_beside_.end(), rivals_beside_.begin());
    busy_slots_.assign(count, 0);
    for (auto& [slot, users] : on_slots) {
      std::inclusive_scan(users.begin(), users.end(), users.begin());
      for (std::uint32_t task = 0; task < count; ++task) {
        busy_slots_[task] |= users[task] > 0 ? slot : 0;
      }
    }
    return true;
  }

  /// The state of a region that is growing, as code that runs in order.
  struct Growth {
    std::ptrdiff_t loops_around = 0;      ///< Loops that begin with the region, and lie outside it.
    std::vector<std::uint32_t> frontier;  ///< The tasks whose latest end is the member's clock.
    std::vector<std::size_t> open;        ///< The steps of collectives not yet waited for.
    bool computed_beside = false;         ///< Since the last of those started.
    std::uint32_t reach = 0;              ///< The furthest successor of its tasks.
    std::vector<std::size_t> loops;       ///< The steps of the loops that have not ended.
    std::optional<std::uint8_t> account;  ///< That of its last collective.
  };

  /// The longest region from a compute task. It takes in the loops that begin there, if it can.
  [[nodiscard]] Region grow(std::uint32_t first, bool is_stepped) const {
    for (std::ptrdiff_t loops_around = 0;; ++loops_around) {
      Growth growth{.loops_around = loops_around, .reach = first};
      Region region{.first = first, .last = kNone, .is_stepped = is_stepped};
      std::size_t steps = 0;
      for (std::uint32_t task = first; task < tasks_.size() && append(task, growth, region);
           ++task) {
        if (growth.open.empty() && growth.loops.empty() && growth.reach <= task &&
            (task == first || is_boundary(task, &Region::last))) {
          region.last = task;
          steps = region.steps.size();
        }
        for (const std::uint32_t next : order_.successors(task)) {
          growth.reach = std::max(growth.reach, next);
        }
      }
      if (region.last == kNone) continue;
      region.steps.resize(steps);
      region.account = growth.account.value_or(0);
      add_totals(region);
      return region;
    }
  }

  bool append(std::uint32_t task, Growth& growth, Region& region) const {
    const Task& what = tasks_[task];
    if (!is_in_chain(what) && what.kind != Task::Kind::collective) return false;
    if (task != region.first && !follow_frontier(task, growth, region)) return false;
    // The outermost loop comes first.
    auto [entry, end] = loops_from_.equal_range(task);
    if (task == region.first) std::advance(entry, growth.loops_around);
    for (; entry != end; ++entry) {
      if (!growth.open.empty()) return false;
      growth.loops.push_back(region.steps.size());
      region.steps.push_back(
          {.kind = Kind::loop, .task = task, .amount = 1.0 * order_.loops()[entry->second].times});
    }
    if (what.kind == Task::Kind::collective) return start_collective(task, growth, region);
    if (what.kind == Task::Kind::compute) {
      region.steps.push_back({.kind = Kind::compute,
                              .task = task,
                              .amount = static_cast<double>(what.duration.count())});
    } else {
      if (growth.loops.empty() || !growth.open.empty()) return false;
      const std::size_t head = growth.loops.back();
      growth.loops.pop_back();
      region.steps[head].operand = static_cast<std::uint32_t>(region.steps.size() - head - 1);
    }
    growth.frontier = {task};
    growth.computed_beside = true;
    return true;
  }

  /// Fails unless the region can hold the collective, and it is sure to start as soon as it is
  /// ready.
  bool start_collective(std::uint32_t task, Growth& growth, Region& region) const {
    const Task& what = tasks_[task];
    const bool is_own = has_role(what, CallRole::own);
    const bool changes_account = growth.account.value_or(what.account) != what.account;
    if (has_role(what, CallRole::barred) || (busy_slots_[region.first] & slot_set_of(what)) != 0) {
      return false;
    }
    if (!region.is_stepped && (!is_own || changes_account || !growth.open.empty())) return false;
    if (!growth.open.empty()) {
      Region::Step& other = region.steps[growth.open.back()];
      const bool is_queued = what.slot != kNone && what.slot == tasks_[other.task].slot &&
                             program_.slot_places[what.slot] < Region::kMostOpen;
      if (growth.open.size() == Region::kMostOpen || changes_account || is_queued) return false;
      other.is_own = other.is_isolated = false;
    }
    growth.open.push_back(region.steps.size());
    growth.account = what.account;
    growth.computed_beside = false;
    const bool is_own_alone = is_own && growth.open.size() == 1;
    region.steps.push_back(
        {.kind = Kind::start,
         .is_own = is_own_alone,
         .is_isolated = is_own_alone && !rules_.is_exposed && rivals_beside_[region.first] == 0,
         .account = what.account,
         .task = task,
         .operand = what.binding});
    return true;
  }

  /// Whether the task becomes ready just when code in order would come to it.
  bool follow_frontier(std::uint32_t task, Growth& growth, Region& region) const {
    const auto before = predecessors_.successors(task);
    const auto waits_for = [&](std::uint32_t other) {
      return std::ranges::count(before, other) > 0;
    };
    if (before.empty() || std::ranges::min(before) < region.first) return false;
    if (std::ranges::any_of(growth.open,
                            [&](std::size_t step) { return waits_for(region.steps[step].task); })) {
      if (!growth.computed_beside) growth.frontier.clear();
      for (const std::size_t step : growth.open) growth.frontier.push_back(region.steps[step].task);
      growth.open.clear();
      region.steps.push_back({.kind = Kind::wait, .task = task});
    }
    return std::ranges::all_of(growth.frontier, waits_for);
  }

  /// How often a region is played: the rounds of the loops that it lies in.
  [[nodiscard]] std::int64_t runs_outside(const Region& region) const {
    std::uint32_t loop = order_.loop_of(region.first);
    while (loop != kNone && order_.loops()[loop].last <= region.last)
      loop = order_.loop_around(loop);
    return loop == kNone ? 1 : order_.runs(order_.loops()[loop].last);
  }

  void add_totals(Region& region) const {
    const std::int64_t outside = runs_outside(region);
    for (std::uint32_t task = region.first; task <= region.last; ++task) {
      region.tasks += order_.runs(task) / outside;
    }
    for (const Region::Step& step : region.steps) {
      const std::int64_t runs = order_.runs(step.task) / outside;
      if (step.kind == Kind::compute) region.work += static_cast<double>(runs) * step.amount;
      if (step.kind != Kind::start) continue;
      region.collectives += runs;
      if (!step.is_isolated) {
        region.on_network += runs;
        continue;
      }
      auto calls = std::ranges::find(region.calls, step.operand, &Region::Calls::binding);
      if (calls == region.calls.end()) {
        calls = region.calls.insert(calls, {.task = step.task, .binding = step.operand});
      }
      calls->count += runs;
    }
  }

  const TaskGraph& program_;
  const std::vector<Task>& tasks_;
  const Dependencies& order_;
  const std::vector<CallRole>& roles_;
  RegionRules rules_;
  Dependencies predecessors_;
  std::vector<std::int32_t> rivals_beside_;  ///< By task: how many rivals may then be in flight.
  std::vector<SlotSet> busy_slots_;          ///< By task: the slots that others may then hold.
  std::multimap<std::uint32_t, std::uint32_t> loops_from_;  ///< The loops, by their first tasks.
  std::vector<Region> regions_;                             ///< With those that were replaced.
  std::vector<std::uint32_t> within_;                       ///< By task: its region, or `kNone`.
};

}  // namespace

ProgramRegions cut_regions(const TaskGraph& program, const std::vector<CallRole>& roles,
                           RegionRules rules) {
  return RegionCutter{program, roles, rules}.cut();
}

}  // namespace astra
