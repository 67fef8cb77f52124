#include "backends/flow/flow_network.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "backends/sending_time.hpp"

namespace astra {
namespace {

/// By how many table entries the arenas may always grow before idle ones are dropped.
constexpr std::size_t kLeastArenaAllowance = std::size_t{1} << 20U;

}  // namespace

FlowNetwork::FlowNetwork(const Fabric& fabric, Sharing sharing)
    : fabric_{fabric}, sharing_{sharing}, paces_(fabric.footprint_count()) {}

inline const FlowNetwork::Pace& FlowNetwork::pace(FootprintId footprint, Bytes size) {
  Pace& pace = paces_[index_of(footprint)];
  if (pace.rate == 0) {
    pace.rate = std::numeric_limits<double>::infinity();
    for (const Load& load : fabric_.loads(footprint)) {
      const auto capacity =
          static_cast<double>(fabric_.resource(load.resource).capacity.bytes_per_second);
      if (load.weight > 0 && capacity / load.weight < pace.rate) {
        pace.rate = capacity / load.weight;
        pace.narrowest = &load;
      }
    }
  }
  if (pace.last_size != size && pace.narrowest != nullptr) {
    const Load& load = *pace.narrowest;
    pace.last_time = sending_time(size, load.weight, fabric_.resource(load.resource).capacity);
    pace.last_size = size;
  }
  return pace;
}

inline void FlowNetwork::note_unsolved(std::uint32_t group) {
  if (!std::exchange(groups_[group].is_unsolved, true)) unsolved_.push_back(group);
}

inline void FlowNetwork::enter_arena(std::uint32_t group, std::uint32_t slot) {
  std::unique_ptr<Arena>& arena = groups_[group].arena;
  if (!arena) arena = std::make_unique<Arena>(fabric_);
  Active& transfer = transfers_[slot];
  const std::size_t size_before = arena->size();
  transfer.claim = arena->enter(slot, transfer.footprint, transfer.cap);
  if (transfer.claim == kNone) note_unsolved(group);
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
  const Pace& alone = pace(transfer.footprint, transfer.size);
  const Time time = std::max(alone.last_time, capped_time(transfer.size, transfer.rate_cap));
  const auto cap = static_cast<double>(transfer.rate_cap.bytes_per_second);
  const std::uint32_t slot = transfers_.acquire();
  Active& active = transfers_[slot];
  active = {.id = transfer.id,
            .footprint = transfer.footprint,
            .cap = transfer.rate_cap,
            .lag = checked_sum(fabric_.latency(transfer.footprint), transfer.delay),
            .earliest = checked_sum(now, time),
            .since = now,
            .bytes_left = static_cast<double>(transfer.size.count),
            .rate = cap > 0 ? std::min(alone.rate, cap) : alone.rate};

  const std::uint32_t number = group_of(transfer.id);
  if (number >= groups_.size()) groups_.resize(std::size_t{number} + 1);
  Group& group = groups_[number];
  ++group.active;
  if (alone.last_time == Time{}) {
    // It takes nothing from any resource.
  } else if (group.active == 1) {
    group.sole = slot;
  } else {
    if (group.sole != kNone) enter_arena(number, std::exchange(group.sole, kNone));
    enter_arena(number, slot);
    if (active.claim == kNone) return;
  }
  lone_finishes_.push(active.earliest, slot);
}

inline void FlowNetwork::set_rate(const MaxMinSolver::Change& change) {
  Active& transfer = transfers_[change.tag];
  transfer.flow = change.flow;
  transfer.bytes_left -=
      transfer.rate * static_cast<double>((now_ - transfer.since).count()) / 1e12;
  transfer.since = now_;
  transfer.rate = change.rate;
  // A finish past the end of time is no error yet, since the rate may still rise.
  const Time time =
      std::min(whole_picoseconds(transfer.bytes_left * 1e12 / change.rate), Time::max() - now_);
  shared_finishes_.set(change.tag, std::max(now_ + time, transfer.earliest));
}

inline void FlowNetwork::update_rates() {
  for (const std::uint32_t number : unsolved_) {
    Group& group = groups_[number];
    group.is_unsolved = false;
    for (const MaxMinSolver::Change& change : group.arena->solve()) set_rate(change);
  }
  unsolved_.clear();
}

std::optional<Time> FlowNetwork::next_event() {
  update_rates();
  if (lone_finishes_.empty() && shared_finishes_.empty()) return std::nullopt;
  const Time next = std::min(lone_finishes_.empty() ? Time::max() : lone_finishes_.next_time(),
                             shared_finishes_.empty() ? Time::max() : shared_finishes_.next_time());
  if (next == Time::max()) throw_time_overflow();
  return next;
}

inline void FlowNetwork::finish(std::uint32_t slot) {
  const Active& transfer = transfers_[slot];
  Group& group = groups_[group_of(transfer.id)];
  --group.active;
  if (transfer.flow != kNone) {
    group.arena->leave_shared(transfer.flow);
    note_unsolved(group_of(transfer.id));
  } else if (transfer.claim != kNone) {
    group.arena->leave_alone(transfer.claim);
  } else if (group.sole == slot) {
    group.sole = kNone;
  }
  sent_.push_back(transfer.id);
  arrivals_.push_back({transfer.id, checked_sum(now_, transfer.lag)});
  transfers_.release(slot);
}

Progress FlowNetwork::advance_to(Time now) {
  update_rates();
  now_ = now;
  sent_.clear();
  arrivals_.clear();
  if (!lone_finishes_.empty() && lone_finishes_.next_time() == now) {
    lone_finishes_.pop_instant(due_);
    for (const std::uint32_t slot : due_) {
      if (transfers_[slot].flow == kNone) finish(slot);
    }
  }
  while (!shared_finishes_.empty() && shared_finishes_.next_time() == now) {
    finish(shared_finishes_.pop());
  }
  return {sent_, arrivals_};
}

}  // namespace astra
