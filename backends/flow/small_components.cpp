#include "backends/flow/small_components.hpp"

#include <algorithm>
#include <utility>

#include "astra_core/hash.hpp"
#include "backends/flow/max_min.hpp"

namespace astra::backends {
namespace {

/// A set is solved when it has been met so often, since a solver of its own is dear to set up.
constexpr std::uint32_t kTimesMetBeforeSolving = 3;
/// With this many, the odds that two fingerprints are equal by chance are 1 in 10^10.
constexpr std::size_t kMostKnownSets = std::size_t{1} << 16U;

}  // namespace

inline void SmallComponents::note_unsolved(std::uint32_t component) {
  if (!std::exchange(components_[component].is_unsolved, true)) unsolved_.push_back(component);
}

void SmallComponents::add(std::uint32_t component, const Flow& flow, Time now) {
  std::vector<Member>& members = components_[component].members;
  const auto next = std::ranges::find_if(members, [&](const Member& member) {
    return std::pair{member.flow.footprint, member.flow.cap} > std::pair{flow.footprint, flow.cap};
  });
  members.insert(next, {.flow = flow})->meter.reset(now);
  note_unsolved(component);
}

void SmallComponents::close(std::uint32_t component, Time now, std::vector<Flow>& flows) {
  Component& closing = components_[component];
  for (const Member& member : closing.members) {
    flows.emplace_back(member.flow).progress.bytes -= member.meter.reading(now);
  }
  closing.members.clear();
  closing.is_unsolved = false;
  finishes_.remove(component);
  components_.release(component);
}

std::span<const double> SmallComponents::rates_of(std::span<const Member> members) {
  std::uint64_t fingerprint = 0;
  for (const Member& member : members) {
    fingerprint = mix(mix(fingerprint, index_of(member.flow.footprint)),
                      static_cast<std::uint64_t>(member.flow.cap.bytes_per_second));
  }
  if (known_.size() == kMostKnownSets) {
    known_.clear();
    rates_.clear();
  }
  Known& known = known_[fingerprint];
  if (known.first_rate == kNone) {
    if (++known.times_met < kTimesMetBeforeSolving) return {};
    MaxMinSolver solver{fabric_.resources()};
    std::vector<std::uint32_t> flows;
    flows.reserve(members.size());
    for (const Member& member : members) {
      flows.push_back(solver.add(fabric_.loads(member.flow.footprint), member.flow.cap));
    }
    solver.solve();
    known.first_rate = size32(rates_);
    for (const std::uint32_t flow : flows) rates_.push_back(solver.rate(flow));
  }
  return std::span{rates_}.subspan(known.first_rate, members.size());
}

void SmallComponents::update(Time now, std::vector<std::uint32_t>& to_close) {
  for (const std::uint32_t id : unsolved_) {
    Component& component = components_[id];
    if (!std::exchange(component.is_unsolved, false)) continue;
    const std::span<const double> rates =
        component.members.empty() ? std::span<const double>{} : rates_of(component.members);
    if (rates.empty()) {
      to_close.push_back(id);
      continue;
    }
    Time first = Time::max();
    for (std::size_t place = 0; place < rates.size(); ++place) {
      auto& [flow, meter, finish] = component.members[place];
      if (rates[place] != meter.rate()) {
        meter.set_rate(now, rates[place]);
        finish = std::max(meter.time_of(flow.progress.bytes), flow.progress.earliest);
      }
      first = std::min(first, finish);
    }
    finishes_.set(id, first);
  }
  unsolved_.clear();
}

void SmallComponents::end_due(Time now, std::vector<std::uint32_t>& tags) {
  while (!finishes_.empty() && finishes_.next_time() == now) {
    const std::uint32_t id = finishes_.pop();
    std::erase_if(components_[id].members, [&](const Member& member) {
      if (member.finish == now) tags.push_back(member.flow.progress.tag);
      return member.finish == now;
    });
    note_unsolved(id);
  }
}

void SmallComponents::withdraw(Time now, const std::function<bool(std::uint32_t)>& is_chosen,
                               std::vector<FlowInProgress>& taken) {
  for (std::uint32_t id = 0; id < components_.size(); ++id) {
    const auto count = std::erase_if(components_[id].members, [&](const Member& member) {
      if (!is_chosen(member.flow.progress.tag)) return false;
      taken.emplace_back(member.flow.progress).bytes -= member.meter.reading(now);
      return true;
    });
    if (count > 0) note_unsolved(id);
  }
}

}  // namespace astra::backends
