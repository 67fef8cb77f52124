#include "backends/flow/shared_flows.hpp"

#include <algorithm>
#include <utility>

#include "backends/sending_time.hpp"

namespace astra::backends {

inline SharedFlows::Meter& SharedFlows::change_meter(std::uint32_t cohort) {
  if (cohort >= meters_.size()) meters_.resize(std::size_t{cohort} + 1);
  if (!std::exchange(meters_[cohort].is_stale, true)) stale_.push_back(cohort);
  return meters_[cohort];
}

// The flow's goal is its bytes, and becomes a reading of the cohort's count.
inline void SharedFlows::enter(std::uint32_t flow, std::uint32_t cohort, Time now) {
  Meter& meter = change_meter(cohort);
  if (meter.goals.empty()) {
    // A small count keeps its precision.
    meter.served = 0;
    meter.since = now;
  }
  Member& member = members_[flow];
  member.cohort = cohort;
  member.goal += meter.served_at(now);
  meter.goals.set(flow, member.goal, places_);
}

void SharedFlows::add(std::span<const Load> loads, Bandwidth cap, const Entrant& entrant,
                      std::uint32_t way) {
  if (way != kNone && way >= last_ended_.size()) last_ended_.resize(std::size_t{way} + 1, kNone);
  const Member member{entrant.tag, kNone, entrant.bytes, entrant.earliest, way};
  if (way != kNone && last_ended_[way] != kNone) {
    const std::uint32_t flow = last_ended_[way];
    const Member ended = std::exchange(members_[flow], member);
    last_ended_[way] = ended.next_ended;
    enter(flow, ended.cohort, ended_at_);
    return;
  }
  const std::uint32_t flow = solver_.add(loads, cap);
  if (flow == members_.size()) {
    members_.emplace_back();
    places_.push_back(kNone);
  }
  members_[flow] = member;
  is_unsolved_ = true;
}

inline void SharedFlows::move(std::uint32_t flow, std::uint32_t cohort, Time now) {
  Member& member = members_[flow];
  if (member.cohort == cohort) return;
  if (member.cohort != kNone) {
    Meter& old = change_meter(member.cohort);
    member.goal -= old.served_at(now);
    old.goals.remove(flow, places_);
  }
  enter(flow, cohort, now);
}

// A finish past the end of time is no error yet, since the rate may still rise.
inline Time SharedFlows::first_finish(const Meter& meter) const {
  const Time time = whole_picoseconds((meter.goals.first_key() - meter.served) * 1e12 / meter.rate);
  return std::max(meter.since + std::min(time, Time::max() - meter.since),
                  members_[meter.goals.first_id()].earliest);
}

void SharedFlows::update(Time now) {
  for (const std::uint32_t way : ended_ways_) {
    for (std::uint32_t& flow = last_ended_[way]; flow != kNone; flow = members_[flow].next_ended) {
      solver_.remove(flow);
      is_unsolved_ = true;
    }
  }
  ended_ways_.clear();
  const auto changes =
      std::exchange(is_unsolved_, false) ? solver_.solve() : MaxMinSolver::Changes{};
  for (const std::uint32_t flow : changes.flows) move(flow, solver_.cohort_of(flow), now);
  for (const std::uint32_t cohort : changes.cohorts) {
    Meter& meter = change_meter(cohort);
    meter.served = meter.served_at(now);
    meter.since = now;
    meter.rate = solver_.cohort_rate(cohort);
  }
  for (const std::uint32_t cohort : stale_) {
    Meter& meter = meters_[cohort];
    meter.is_stale = false;
    if (meter.goals.empty()) {
      finishes_.remove(cohort);
    } else {
      finishes_.set(cohort, std::max(first_finish(meter), now));
    }
  }
  stale_.clear();
}

void SharedFlows::end_due(std::vector<std::uint32_t>& tags) {
  const Time now = next_finish();
  while (!finishes_.empty() && next_finish() == now) {
    Meter& meter = change_meter(finishes_.pop());
    while (!meter.goals.empty() && first_finish(meter) <= now) {
      const std::uint32_t flow = meter.goals.first_id();
      meter.goals.remove(flow, places_);
      Member& member = members_[flow];
      tags.push_back(member.tag);
      if (member.way == kNone) {
        due_.push_back(flow);
      } else {
        member.next_ended = std::exchange(last_ended_[member.way], flow);
        ended_ways_.push_back(member.way);
      }
    }
    if (due_.empty()) continue;
    solver_.remove(due_);
    is_unsolved_ = true;
    due_.clear();
  }
  ended_at_ = now;
}

std::vector<SharedFlows::Entrant> SharedFlows::withdraw(
    Time now, const std::function<bool(std::uint32_t)>& is_chosen) {
  std::vector<Entrant> taken;
  for (std::uint32_t flow = 0; flow < members_.size(); ++flow) {
    const Member& member = members_[flow];
    if (places_[flow] == kNone || !is_chosen(member.tag)) continue;
    Meter& meter = change_meter(member.cohort);
    taken.push_back({member.tag, member.goal - meter.served_at(now), member.earliest});
    meter.goals.remove(flow, places_);
    solver_.remove(flow);
    is_unsolved_ = true;
  }
  return taken;
}

double SharedFlows::bytes_left(Time now) const {
  double bytes = 0;
  for (std::uint32_t flow = 0; flow < members_.size(); ++flow) {
    const Member& member = members_[flow];
    if (member.cohort == kNone) {
      bytes += member.goal;
    } else if (places_[flow] != kNone) {
      bytes += std::max(member.goal - meters_[member.cohort].served_at(now), 0.0);
    }
  }
  return bytes;
}

}  // namespace astra::backends
