#include "backends/flow/flow_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/flow/essential_fabric.hpp"
#include "backends/sending_time.hpp"

namespace astra::backends {
namespace {

/// By how many table entries the arenas may always grow before idle ones are dropped.
constexpr std::size_t kLeastArenaAllowance = std::size_t{1} << 20U;

}  // namespace

FlowNetwork::FlowNetwork(const Fabric& fabric, Sharing sharing)
    : essential_{essential_fabric(fabric)},
      fabric_{essential_ ? *essential_ : fabric},
      dense_{find_dense_parts(fabric_)},
      sharing_{sharing},
      paces_(fabric.footprint_count()) {}

FlowNetwork::Pace FlowNetwork::find_pace(FootprintId footprint) const {
  Pace pace{.capacity = Bandwidth{1}};
  for (const Load& load : fabric_.loads(footprint)) {
    const Bandwidth capacity = fabric_.resource(load.resource).capacity;
    if (load.weight * as_rate(pace.capacity) > pace.weight * as_rate(capacity)) {
      pace = {.capacity = capacity, .weight = load.weight};
    }
  }
  return pace;
}

inline Time FlowNetwork::time_alone(FootprintId footprint, Bytes size) {
  Pace& pace = paces_[index_of(footprint)];
  if (pace.last_size != size) {
    if (pace.capacity == Bandwidth{}) pace = find_pace(footprint);
    pace.last_time = sending_time(size, pace.weight, pace.capacity);
    pace.last_size = size;
  }
  return pace.last_time;
}

double FlowNetwork::bytes_left_alone(const Active& transfer) const {
  const auto bytes = static_cast<double>(transfer.size.count);
  if (now_ == transfer.start) return bytes;
  const Pace& pace = paces_[index_of(transfer.footprint)];
  double rate = as_rate(pace.capacity) / pace.weight;
  if (transfer.cap != Bandwidth{}) rate = std::min(rate, as_rate(transfer.cap));
  return bytes - (rate * static_cast<double>((now_ - transfer.start).count()) / 1e12);
}

inline void FlowNetwork::note_unsolved(std::uint32_t group) {
  if (!std::exchange(groups_[group].is_unsolved, true)) unsolved_.push_back(group);
}

inline std::uint32_t FlowNetwork::group_of(const Transfer& transfer) {
  const std::uint32_t owner = sharing_ == Sharing::within_owner ? transfer.id.owner : 0;
  if (dense_.parts.empty()) {
    if (owner >= groups_.size()) groups_.resize(std::size_t{owner} + 1);
    return owner;
  }
  const std::uint32_t part = dense_.places[index_of(transfer.footprint)].part;
  const auto [entry, is_new] =
      group_numbers_.try_emplace((std::uint64_t{owner} << 32U) | part, size32(groups_));
  if (is_new) groups_.push_back({.part = part});
  return entry->second;
}

inline void FlowNetwork::share(Arena& arena, std::uint32_t component, std::uint32_t slot) {
  Active& transfer = transfers_[slot];
  transfer.claim = kNone;
  transfer.is_shared = true;
  arena.add(component,
            {.footprint = transfer.footprint,
             .cap = transfer.cap,
             .progress = {.tag = slot,
                          .bytes = bytes_left_alone(transfer),
                          .earliest = transfer.earliest}},
            now_);
}

void FlowNetwork::enter_arena(std::uint32_t group, std::uint32_t slot) {
  std::unique_ptr<Arena>& arena = groups_[group].arena;
  if (!arena) arena = std::make_unique<Arena>(fabric_, dense_, groups_[group].part);
  Active& transfer = transfers_[slot];
  const std::size_t size_before = arena->size();
  const auto [claim, component] = arena->enter(slot, transfer.footprint, now_, met_);
  transfer.claim = claim;
  if (claim == kNone) {
    for (const std::uint32_t other : met_) share(*arena, component, other);
    met_.clear();
    share(*arena, component, slot);
    note_unsolved(group);
  }
  arena_growth_ += arena->size() - size_before;
  if (arena_growth_ > arena_allowance_) drop_idle_arenas();
}

// An idle arena is only a cache. Owners' numbers are reused, so in time every owner's arena would
// cover the whole fabric.
void FlowNetwork::drop_idle_arenas() {
  arena_growth_ = 0;
  arena_allowance_ = kLeastArenaAllowance;
  for (Group& group : groups_) {
    if (group.active == 0 && !group.is_unsolved) group.arena.reset();
    if (group.arena) arena_allowance_ += group.arena->size();
  }
}

void FlowNetwork::start(Time now, const Transfer& transfer) {
  now_ = now;
  __builtin_prefetch(fabric_.loads(transfer.footprint).data());
  const Time on_resources = time_alone(transfer.footprint, transfer.size);
  const Time time = std::max(on_resources, capped_time(transfer.size, transfer.rate_cap));
  const std::uint32_t number = group_of(transfer);
  const std::uint32_t slot = transfers_.acquire();
  Active& active = transfers_[slot];
  active = {.id = transfer.id,
            .footprint = transfer.footprint,
            .group = number,
            .is_under_way = true,
            .cap = transfer.rate_cap,
            .lag = checked_sum(fabric_.latency(transfer.footprint), transfer.delay),
            .earliest = checked_sum(now, time),
            .start = now,
            .size = transfer.size};

  Group& group = groups_[number];
  ++group.active;
  if (on_resources == Time{}) {
    // The transfer takes nothing from any resource.
  } else if (group.active == 1) {
    group.sole = slot;
  } else {
    if (group.sole != kNone) enter_arena(number, std::exchange(group.sole, kNone));
    enter_arena(number, slot);
    if (active.is_shared) return;
  }
  lone_finishes_.push(active.earliest, slot);
}

void FlowNetwork::update_group(std::uint32_t number) {
  Group& group = groups_[number];
  group.is_unsolved = false;
  Arena& arena = *group.arena;
  const std::size_t size_before = arena.size();
  const std::optional<Time> finish = arena.update(now_);
  arena_growth_ += std::max(arena.size(), size_before) - size_before;
  if (finish) {
    shared_finishes_.set(number, *finish);
  } else {
    shared_finishes_.remove(number);
  }
}

inline void FlowNetwork::update_rates() {
  for (const std::uint32_t number : unsolved_) update_group(number);
  unsolved_.clear();
}

Time FlowNetwork::next_event() {
  update_rates();
  if (lone_finishes_.empty() && shared_finishes_.empty()) return kNoEvent;
  const Time next = std::min(lone_finishes_.empty() ? Time::max() : lone_finishes_.next_time(),
                             shared_finishes_.empty() ? Time::max() : shared_finishes_.next_time());
  if (next == Time::max()) throw_time_overflow();
  return next;
}

inline void FlowNetwork::leave_group(std::uint32_t slot) {
  Active& transfer = transfers_[slot];
  transfer.is_under_way = false;
  Group& group = groups_[transfer.group];
  --group.active;
  if (transfer.claim != kNone) {
    group.arena->leave_alone(transfer.claim);
  } else if (group.sole == slot) {
    group.sole = kNone;
  }
}

inline void FlowNetwork::finish(std::uint32_t slot) {
  leave_group(slot);
  const Active& transfer = transfers_[slot];
  sent_.push_back(transfer.id);
  arrivals_.push_back({.id = transfer.id, .time = checked_sum(now_, transfer.lag)});
  transfers_.release(slot);
}

NetworkEvents FlowNetwork::advance_to(Time now) {
  update_rates();
  now_ = now;
  sent_.clear();
  arrivals_.clear();
  if (!lone_finishes_.empty() && lone_finishes_.next_time() == now) {
    lone_finishes_.pop_instant(due_);
    for (const std::uint32_t slot : due_) {
      if (!transfers_[slot].is_shared) finish(slot);
    }
  }
  while (!shared_finishes_.empty() && shared_finishes_.next_time() == now) {
    const std::uint32_t group = shared_finishes_.pop();
    due_.clear();
    groups_[group].arena->end_due(now, due_);
    note_unsolved(group);
    for (const std::uint32_t slot : due_) finish(slot);
  }
  return {.sent = sent_, .arrivals = arrivals_};
}

// A slot is not released, since its entry may still lie among the lone finishes.
std::vector<FlowNetwork::Unsent> FlowNetwork::withdraw(
    Time now, const std::function<bool(TransferId)>& is_chosen) {
  update_rates();
  now_ = now;
  std::vector<Unsent> unsent;
  const auto take = [&](std::uint32_t slot, double bytes) {
    leave_group(slot);
    transfers_[slot].is_shared = true;
    unsent.push_back({.id = transfers_[slot].id, .left = {std::llround(std::max(bytes, 0.0))}});
  };
  for (std::uint32_t slot = 0; slot < transfers_.size(); ++slot) {
    const Active& transfer = transfers_[slot];
    if (transfer.is_under_way && !transfer.is_shared && is_chosen(transfer.id)) {
      take(slot, bytes_left_alone(transfer));
    }
  }
  for (std::uint32_t number = 0; number < groups_.size(); ++number) {
    if (!groups_[number].arena || groups_[number].active == 0) continue;
    const auto taken = groups_[number].arena->withdraw(
        now, [&](std::uint32_t slot) { return is_chosen(transfers_[slot].id); });
    for (const FlowInProgress& flow : taken) take(flow.tag, flow.bytes);
    if (!taken.empty()) note_unsolved(number);
  }
  return unsent;
}

}  // namespace astra::backends
