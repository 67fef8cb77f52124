#include "astra_core/engine/stepped_region.hpp"

#include <algorithm>
#include <utility>

namespace astra {

void SteppedRegion::enter(const Region& region, std::span<const Running> members,
                          std::span<const GroupClocks::Entry> entries) {
  region_ = &region;
  clocks_.reset(entries);
  next_step_ = 0;
  in_flight_ = {};
  computed_.clear();
  trails_.clear();
  for (const Running& member : members) {
    trails_.push_back({member.id.rank, member.cause, 0, clocks_.clock(member.start), member.start});
  }
}

bool SteppedRegion::advance(PathTree& paths) {
  using Kind = Region::Step::Kind;
  const std::vector<Region::Step>& steps = region_->steps;
  for (;;) {
    while (!loops_.empty() &&
           next_step_ == loops_.back().head + 1 + steps[loops_.back().head].operand) {
      if (--loops_.back().rounds_left > 0) {
        next_step_ = loops_.back().head + 1;
      } else {
        loops_.pop_back();
      }
    }
    if (next_step_ == steps.size()) return true;
    const Region::Step& step = steps[next_step_++];
    switch (step.kind) {
      case Kind::compute:
        clocks_.compute(step.amount);
        computed_.push_back(&step);
        break;
      case Kind::start:
        join(step.task, paths);
        break;
      case Kind::wait:
        return false;
      case Kind::loop:
        loops_.push_back({next_step_ - 1, static_cast<std::int64_t>(step.amount)});
        break;
    }
  }
}

void SteppedRegion::join(std::uint32_t task, PathTree& paths) {
  clocks_.join();
  const std::uint32_t last = clocks_.last_to_join();
  launch_ = {{trails_[last].rank, task}, clocks_.time(clocks_.open_start())};
  const double first = std::ranges::min(clocks_.members(), {}, &GroupClocks::Member::clock).clock;
  through_collective_ =
      paths.extend(paths.hold(path(last, paths)),
                   {launch_.id, launch_.start, launch_.start - clocks_.time(first)});
}

void SteppedRegion::end_collective(Time now, PathTree& paths) {
  const double end = clocks_.clock(now);
  for (std::size_t member = 0; member < trails_.size(); ++member) {
    if (clocks_.members()[member].clock > end) continue;
    Trail& trail = trails_[member];
    paths.release(std::exchange(trail.path, paths.hold(through_collective_)));
    trail.next = computed_.size();
    trail.clock = end;
  }
  paths.release(through_collective_);
  clocks_.wait(end);
  in_flight_ += now - launch_.start;

  constexpr std::size_t kMostPending = 256;
  if (computed_.size() < kMostPending) return;
  for (std::size_t member = 0; member < trails_.size(); ++member) {
    static_cast<void>(path(member, paths));
    trails_[member].next = 0;
  }
  computed_.clear();
}

std::uint32_t SteppedRegion::path(std::size_t member, PathTree& paths) {
  Trail& trail = trails_[member];
  for (; trail.next < computed_.size(); ++trail.next) {
    const Region::Step& step = *computed_[trail.next];
    trail.path = paths.extend(trail.path, {{trail.rank, step.task}, clocks_.time(trail.clock)});
    trail.clock += GroupClocks::compute_time(step.amount, clocks_.members()[member]);
  }
  return trail.path;
}

}  // namespace astra
