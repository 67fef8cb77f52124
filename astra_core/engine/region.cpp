#include "astra_core/engine/region.hpp"

#include <algorithm>
#include <cmath>

namespace astra {
namespace {

using StepKind = Region::Step::Kind;

double picoseconds(Time time) { return static_cast<double>(time.count()); }

/// A step, or a loop with its body.
std::size_t extent(const Region::Step& step) {
  return step.kind == StepKind::loop ? 1 + step.operand : 1;
}

}  // namespace

Time RegionPlayer::enter(std::span<const Entry> entries, std::span<const Time> durations) {
  durations_ = durations;
  Time first = Time::max();
  for (const Entry& entry : entries) first = std::min(first, entry.start);
  members_.clear();
  for (const auto& [start, slowness] : entries) {
    members_.push_back(
        {.clock = picoseconds(start - first), .slowness = slowness, .origin = size32(members_)});
  }
  return first;
}

std::span<const RegionPlayer::Exit> RegionPlayer::play(const Region& region,
                                                       std::span<const Entry> entries,
                                                       std::span<const Time> durations) {
  const Time first = enter(entries, durations);
  run(region.steps);
  Time in_flight{};
  for (const Region::Calls& calls : region.calls) {
    in_flight = checked_sum(in_flight, checked_product(durations[calls.binding], calls.count));
  }
  exits_.clear();
  for (const Member& member : members_) {
    const Time end = checked_sum(first, from_picoseconds(member.clock));
    const Time length = end - entries[exits_.size()].start;
    // Rounding must not make the parts pass the whole.
    RegionTimes times{.compute = std::min(from_picoseconds(region.work * member.slowness), length)};
    times.exposed = std::min({from_picoseconds(member.exposed), in_flight, length - times.compute});
    times.hidden = in_flight - times.exposed;
    times.in_calls = std::min(from_picoseconds(member.in_calls), length);
    times.computing_in_calls = std::min(from_picoseconds(member.computing_in_calls), times.compute);
    exits_.push_back({end, member.origin, times});
  }
  return exits_;
}

void RegionPlayer::run(Steps steps) {
  const std::span<Member> members = members_;
  for (std::size_t index = 0; index < steps.size(); index += extent(steps[index])) {
    const Region::Step step = steps[index];
    if (step.kind == StepKind::compute) {
      for (Member& member : members) member.clock += step.amount * member.slowness;
    } else if (step.kind == StepKind::start) {
      std::uint32_t last = 0;
      double start = 0;
      for (std::uint32_t place = 0; place < members.size(); ++place) {
        const double clock = members[place].joined = members[place].clock;
        last = clock >= start ? place : last;
        start = std::max(start, clock);
      }
      open_last_ = last;
      open_origin_ = members[last].origin;
      open_start_ = start;
      open_end_ = start + picoseconds(durations_[step.operand]);
    } else if (step.kind == StepKind::wait) {
      const double start = open_start_;
      const double end = open_end_;
      const std::uint32_t origin = open_origin_;
      for (Member& member : members) {
        const double busy_until = std::min(member.clock, end);
        member.exposed += end - std::max(busy_until, start);
        member.in_calls += end - member.joined;
        member.computing_in_calls += busy_until - member.joined;
        member.origin = member.clock <= end ? origin : member.origin;
        member.clock = std::max(member.clock, end);
      }
    } else {
      run_loop(steps.subspan(index + 1, step.operand), static_cast<std::int64_t>(step.amount));
    }
  }
}

// A round that leaves the members as far apart as it found them is followed by its like.
void RegionPlayer::run_loop(Steps body, std::int64_t times) {
  const std::size_t place = saved_.size();
  saved_.resize(place + members_.size());
  for (std::int64_t left = times; left-- > 0;) {
    std::ranges::copy(members_, saved_.data() + place);
    run(body);
    const auto before = std::span{saved_}.subspan(place);
    if (!repeats(before)) continue;
    extrapolate(before, left);
    break;
  }
  saved_.resize(place);
}

bool RegionPlayer::repeats(std::span<const Member> before) const {
  const double period = members_[0].clock - before[0].clock;
  const double rounding = 1e-13 * members_[0].clock;
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (std::abs(members_[index].clock - before[index].clock - period) > rounding ||
        members_[index].origin != before[index].origin) {
      return false;
    }
  }
  return true;
}

void RegionPlayer::extrapolate(std::span<const Member> before, std::int64_t rounds) {
  for (std::size_t index = 0; index < before.size(); ++index) {
    Member& member = members_[index];
    for (const auto sum :
         {&Member::clock, &Member::exposed, &Member::in_calls, &Member::computing_in_calls}) {
      member.*sum += static_cast<double>(rounds) * (member.*sum - before[index].*sum);
    }
  }
}

std::vector<RegionPlayer::Piece> RegionPlayer::trace(const Region& region,
                                                     std::span<const Entry> entries,
                                                     std::span<const Time> durations,
                                                     std::uint32_t member) {
  enter(entries, durations);
  std::vector<Piece> pieces;
  trace(region.steps, member, 1, pieces);
  return pieces;
}

// Plays the steps forwards, keeping the members before each, and then walks back. Gives the member
// at which the path enters.
std::uint32_t RegionPlayer::trace(Steps steps, std::uint32_t member, std::int64_t runs,
                                  std::vector<Piece>& pieces) {
  struct Played {
    std::size_t index;
    double open_end;
    std::uint32_t open_last;
  };
  const std::size_t count = members_.size();
  std::vector<Played> played;
  std::vector<Member> states;
  for (std::size_t index = 0; index < steps.size(); index += extent(steps[index])) {
    states.insert(states.end(), members_.begin(), members_.end());
    run(steps.subspan(index, extent(steps[index])));
    played.push_back({index, open_end_, open_last_});
  }
  bool in_collective = false;
  for (std::size_t place = played.size(); place-- > 0;) {
    const auto& [index, open_end, open_last] = played[place];
    const Region::Step& step = steps[index];
    const auto before = std::span{states}.subspan(place * count, count);
    if (step.kind == StepKind::wait) {
      in_collective = before[member].clock <= open_end;
    } else if (step.kind == StepKind::loop) {
      std::ranges::copy(before, members_.begin());
      member = trace_loop(steps.subspan(index + 1, step.operand),
                          static_cast<std::int64_t>(step.amount), member, runs, pieces);
    } else if (step.kind == StepKind::compute && !in_collective) {
      pieces.push_back({member, step.task, runs, step.amount * before[member].slowness, 0});
    } else if (step.kind == StepKind::start && in_collective) {
      in_collective = false;
      member = open_last;
      const double first = std::ranges::min(before, {}, &Member::clock).clock;
      pieces.push_back({member, step.task, runs, picoseconds(durations_[step.operand]),
                        before[member].clock - first});
    }
  }
  return member;
}

std::uint32_t RegionPlayer::trace_loop(Steps body, std::int64_t times, std::uint32_t member,
                                       std::int64_t runs, std::vector<Piece>& pieces) {
  std::vector<std::vector<Member>> rounds;  // The members before each, up to one that repeats.
  do {
    rounds.push_back(members_);
    run(body);
  } while (std::ssize(rounds) < times && !repeats(rounds.back()));

  for (std::int64_t left = times; left > 0;) {
    const std::int64_t round = std::min<std::int64_t>(left, std::ssize(rounds)) - 1;
    members_ = rounds[static_cast<std::size_t>(round)];
    const std::size_t first_piece = pieces.size();
    const std::uint32_t entering = trace(body, member, runs, pieces);
    // A path that leaves a repeated round where it entered does so in all that are like it.
    const std::int64_t alike = entering == member ? left - round : 1;
    for (Piece& piece : std::span{pieces}.subspan(first_piece)) piece.runs *= alike;
    left -= alike;
    member = entering;
  }
  return member;
}

}  // namespace astra
