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

double as_rate(Bandwidth bandwidth) { return static_cast<double>(bandwidth.bytes_per_second); }

}  // namespace

FlowNetwork::FlowNetwork(const Fabric& fabric, Sharing sharing)
    : essential_{essential_fabric(fabric)},
      fabric_{essential_ ? *essential_ : fabric},
      sharing_{sharing},
      paces_(fabric.footprint_count()) {}

FlowNetwork::Pace FlowNetwork::find_pace(FootprintId footprint) const {
  Pace pace{.capacity = Bandwidth{1}};
  for (const Load& load : fabric_.loads(footprint)) {
    const Bandwidth capacity = fabric_.resource(load.resource).capacity;
    if (load.weight * as_rate(pace.capacity) > pace.weight * as_rate(capacity)) {
      pace = {capacity, load.weight};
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

inline void FlowNetwork::share(Arena& arena, std::uint32_t slot) {
  Active& transfer = transfers_[slot];
  transfer.claim = kNone;
  transfer.is_shared = true;
  arena.shared().add(fabric_.loads(transfer.footprint), transfer.cap,
                     {slot, bytes_left_alone(transfer), transfer.earliest});
}

void FlowNetwork::enter_arena(std::uint32_t group, std::uint32_t slot) {
  std::unique_ptr<Arena>& arena = groups_[group].arena;
  if (!arena) arena = std::make_unique<Arena>(fabric_);
  Active& transfer = transfers_[slot];
  const std::size_t size_before = arena->size();
  transfer.claim = arena->enter(slot, transfer.footprint, met_);
  if (transfer.claim == kNone) {
    for (const std::uint32_t other : met_) share(*arena, other);
    met_.clear();
    share(*arena, slot);
    note_unsolved(group);
  }
  arena_growth_ += arena->size() - size_before;
  if (arena_growth_ > arena_allowance_) drop_idle_arenas();
}

// An idle arena is only a cache. Owners' numbers are reused, so in time each would cover the
// fabric.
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
  const Time on_resources = time_alone(transfer.footprint, transfer.size);
  const Time time = std::max(on_resources, capped_time(transfer.size, transfer.rate_cap));
  const std::uint32_t slot = transfers_.acquire();
  Active& active = transfers_[slot];
  active = {.id = transfer.id,
            .footprint = transfer.footprint,
            .is_under_way = true,
            .cap = transfer.rate_cap,
            .lag = checked_sum(fabric_.latency(transfer.footprint), transfer.delay),
            .earliest = checked_sum(now, time),
            .start = now,
            .size = transfer.size};

  const std::uint32_t number = group_of(transfer.id);
  if (number >= groups_.size()) groups_.resize(std::size_t{number} + 1);
  Group& group = groups_[number];
  ++group.active;
  if (on_resources == Time{}) {
    // It takes nothing from any resource.
  } else if (group.active == 1) {
    group.sole = slot;
  } else {
    if (group.sole != kNone) enter_arena(number, std::exchange(group.sole, kNone));
    enter_arena(number, slot);
    if (active.is_shared) return;
  }
  lone_finishes_.push(active.earliest, slot);
}

inline void FlowNetwork::update_rates() {
  for (const std::uint32_t number : unsolved_) {
    Group& group = groups_[number];
    group.is_unsolved = false;
    SharedFlows& shared = group.arena->shared();
    shared.update(now_);
    if (shared.empty()) {
      shared_finishes_.remove(number);
    } else {
      shared_finishes_.set(number, shared.next_finish());
    }
  }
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
  Group& group = groups_[group_of(transfer.id)];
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
  arrivals_.push_back({transfer.id, checked_sum(now_, transfer.lag)});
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
    groups_[group].arena->shared().end_due(due_);
    note_unsolved(group);
    for (const std::uint32_t slot : due_) finish(slot);
  }
  return {sent_, arrivals_};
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
    unsent.push_back({transfers_[slot].id, {std::llround(std::max(bytes, 0.0))}});
  };
  for (std::uint32_t slot = 0; slot < transfers_.size(); ++slot) {
    const Active& transfer = transfers_[slot];
    if (transfer.is_under_way && !transfer.is_shared && is_chosen(transfer.id)) {
      take(slot, bytes_left_alone(transfer));
    }
  }
  for (std::uint32_t number = 0; number < groups_.size(); ++number) {
    if (!groups_[number].arena || groups_[number].active == 0) continue;
    const auto taken = groups_[number].arena->shared().withdraw(
        now, [&](std::uint32_t slot) { return is_chosen(transfers_[slot].id); });
    for (const SharedFlows::Entrant& flow : taken) take(flow.tag, flow.bytes);
    if (!taken.empty()) note_unsolved(number);
  }
  return unsent;
}

}  // namespace astra::backends
