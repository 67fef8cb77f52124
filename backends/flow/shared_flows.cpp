#include "backends/flow/shared_flows.hpp"

#include <algorithm>
#include <utility>

namespace astra::backends {

inline SharedFlows::Service& SharedFlows::change(std::uint32_t cohort) {
  if (cohort >= services_.size()) services_.resize(std::size_t{cohort} + 1);
  if (!std::exchange(services_[cohort].is_stale, true)) stale_.push_back(cohort);
  return services_[cohort];
}

// The flow's goal is its bytes, and becomes a reading of the cohort's meter.
inline void SharedFlows::enter(std::uint32_t flow, std::uint32_t cohort, Time now) {
  Service& service = change(cohort);
  if (service.goals.empty()) service.meter.reset(now);
  Member& member = members_[flow];
  member.cohort = cohort;
  member.goal += service.meter.reading(now);
  service.goals.set(flow, member.goal, places_);
}

void SharedFlows::add(std::span<const Load> loads, Bandwidth cap, const FlowInProgress& entrant,
                      std::uint32_t way) {
  if (way != kNone && way >= last_ended_.size()) last_ended_.resize(std::size_t{way} + 1, kNone);
  const Member member{.tag = entrant.tag,
                      .cohort = kNone,
                      .goal = entrant.bytes,
                      .earliest = entrant.earliest,
                      .way = way};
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
    Service& old = change(member.cohort);
    member.goal -= old.meter.reading(now);
    old.goals.remove(flow, places_);
  }
  enter(flow, cohort, now);
}

inline Time SharedFlows::first_finish(const Service& service) const {
  return std::max(service.meter.time_of(service.goals.first_key()),
                  members_[service.goals.first_id()].earliest);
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
    change(cohort).meter.set_rate(now, solver_.cohort_rate(cohort));
  }
  for (const std::uint32_t cohort : stale_) {
    Service& service = services_[cohort];
    service.is_stale = false;
    if (service.goals.empty()) {
      finishes_.remove(cohort);
    } else {
      finishes_.set(cohort, std::max(first_finish(service), now));
    }
  }
  stale_.clear();
}

void SharedFlows::end_due(std::vector<std::uint32_t>& tags) {
  const Time now = next_finish();
  while (!finishes_.empty() && next_finish() == now) {
    Service& service = change(finishes_.pop());
    while (!service.goals.empty() && first_finish(service) <= now) {
      const std::uint32_t flow = service.goals.first_id();
      service.goals.remove(flow, places_);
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

std::vector<FlowInProgress> SharedFlows::withdraw(
    Time now, const std::function<bool(std::uint32_t)>& is_chosen) {
  std::vector<FlowInProgress> taken;
  for (std::uint32_t flow = 0; flow < members_.size(); ++flow) {
    const Member& member = members_[flow];
    if (places_[flow] == kNone || !is_chosen(member.tag)) continue;
    Service& service = change(member.cohort);
    taken.push_back({.tag = member.tag,
                     .bytes = member.goal - service.meter.reading(now),
                     .earliest = member.earliest});
    service.goals.remove(flow, places_);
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
      bytes += std::max(member.goal - services_[member.cohort].meter.reading(now), 0.0);
    }
  }
  return bytes;
}

}  // namespace astra::backends
