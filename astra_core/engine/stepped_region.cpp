#include "astra_core/engine/stepped_region.hpp"

#include <algorithm>
#include <utility>

namespace astra {

void SteppedRegion::enter(const Region& region, const Running& run, double slowness) {
  next_ = region.steps.data();
  end_ = next_ + region.steps.size();
  clock_ = run.start;
  slowness_ = slowness;
  rank_ = run.id.rank;
  path_ = run.cause;
  // A record that stood for others may have been left in the middle of a region.
  open_count_ = unknown_ = 0;
  is_waiting_ = false;
  loops_.clear();
  clear_times();
}

void SteppedRegion::clear_times() {
  times_ = {};
  for (std::uint8_t account = 0; account < kAccounts; ++account) {
    accounts_[account] = {.account = account};
  }
}

inline void SteppedRegion::book(Time joined, Time start, Time end, std::int64_t sign) {
  // The rank has computed from before it joined until its clock.
  const Time busy_until = std::min(clock_, end);
  const Time exposed = std::max(end - std::max(busy_until, start), Time{});
  accounts_[account_].exposed += sign * exposed;
  accounts_[account_].hidden += sign * (std::max(end - start, Time{}) - exposed);
  times_.in_calls += sign * std::max(end - joined, Time{});
  times_.computing_in_calls += sign * std::max(busy_until - joined, Time{});
}

void SteppedRegion::end_wait(PathTree& paths) {
  const Flight* last = &open_[0].flight;
  book(open_[0].joined, last->start, last->end, 1);
  if (std::exchange(open_count_, 0) == 2) {
    const Flight* other = &open_[1].flight;
    book(open_[1].joined, other->start, other->end, 1);
    // The time in which both were open, or in flight, counts once.
    book(open_[1].joined, std::max(last->start, other->start), std::min(last->end, other->end), -1);
    if (other->end >= last->end) std::swap(last, other);
    paths.release(other->path);
  }
  if (last->end >= clock_) {
    paths.release(std::exchange(path_, last->path));
    computed_.clear();
  } else {
    paths.release(last->path);
    constexpr std::size_t kMostComputed = 8;
    if (computed_.size() >= kMostComputed) path_ = take_path(paths);
  }
  clock_ = std::max(clock_, last->end);
  is_waiting_ = false;
  ++next_;
}

SteppedRegion::Stop SteppedRegion::advance(PathTree& paths) {
  using Kind = Region::Step::Kind;
  for (;;) {
    while (next_ == end_) {
      if (loops_.empty()) {
        for (const RegionAccount& account : accounts_) {
          times_.exposed += account.exposed;
          times_.hidden += account.hidden;
        }
        return Stop::ends;
      }
      if (--loops_.back().rounds_left > 0) {
        next_ = loops_.back().body;
      } else {
        end_ = loops_.back().outer_end;
        loops_.pop_back();
      }
    }
    const Region::Step& step = *next_;
    if (step.kind == Kind::compute) {
      const Time time = from_picoseconds(step.amount * slowness_);
      Computed& computed = computed_.emplace_back();
      computed.start = clock_;
      computed.task = step.task;
      clock_ = checked_sum(clock_, time);
      times_.compute += time;
      ++next_;
    } else if (step.kind == Kind::start) {
      OpenCollective& open = open_[open_count_++];
      open.joined = clock_;
      open.task = step.task;
      open.computed = size32(computed_);
      account_ = step.account;
      ++unknown_;
      ++next_;
      return Stop::joins;
    } else if (step.kind == Kind::wait) {
      is_waiting_ = unknown_ > 0;
      if (is_waiting_) return Stop::waits;
      end_wait(paths);
    } else {
      ++next_;
      loops_.push_back({.body = next_,
                        .outer_end = std::exchange(end_, next_ + step.operand),
                        .rounds_left = static_cast<std::int64_t>(step.amount)});
    }
  }
}

std::uint32_t SteppedRegion::extended_path(std::size_t computed, PathTree& paths) const {
  std::uint32_t path = paths.hold(path_);
  for (const auto& [start, task] : std::span{computed_}.first(computed)) {
    path = paths.extend(path, {.id = {.rank = rank_, .task = task}, .start = start});
  }
  return path;
}

std::uint32_t SteppedRegion::take_path(PathTree& paths) {
  const std::uint32_t path = extended_path(computed_.size(), paths);
  drop_path(paths);
  return path;
}

void SteppedRegion::drop_path(PathTree& paths) {
  paths.release(std::exchange(path_, kNone));
  computed_.clear();
}

bool SteppedRegion::is_level_with(const SteppedRegion& other) const {
  return next_ == other.next_ && clock_ == other.clock_ && path_ == other.path_ &&
         computed_.empty() && loops_ == other.loops_;
}

void SteppedRegion::move_to(const SteppedRegion& other, PathTree& paths) {
  next_ = other.next_;
  end_ = other.end_;
  clock_ = other.clock_;
  open_count_ = other.open_count_;
  unknown_ = other.unknown_;
  account_ = other.account_;
  is_waiting_ = other.is_waiting_;
  paths.release(std::exchange(path_, paths.hold(other.path_)));
  computed_ = other.computed_;
  open_ = other.open_;
  loops_ = other.loops_;
}

void SteppedRegion::stand_for(const SteppedRegion& member, PathTree& paths) {
  slowness_ = member.slowness_;
  rank_ = member.rank_;
  clear_times();
  move_to(member, paths);
}

void SteppedRegion::catch_up(const SteppedRegion& run, PathTree& paths) {
  times_.compute += run.times_.compute;
  times_.in_calls += run.times_.in_calls;
  times_.computing_in_calls += run.times_.computing_in_calls;
  for (std::size_t account = 0; account < kAccounts; ++account) {
    accounts_[account].exposed += run.accounts_[account].exposed;
    accounts_[account].hidden += run.accounts_[account].hidden;
  }
  move_to(run, paths);
}

}  // namespace astra
