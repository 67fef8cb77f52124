#include "astra_core/engine/region.hpp"

#include <algorithm>

namespace astra {
namespace {

using StepKind = Region::Step::Kind;

double picoseconds(Time time) { return static_cast<double>(time.count()); }

/// How many entries a step takes: one, or a loop with its body.
std::size_t extent(const Region::Step& step) {
  return step.kind == StepKind::loop ? 1 + step.operand : 1;
}

}  // namespace

const GroupClocks& RegionPlayer::play(const Region& region, std::span<const Entry> entries,
                                      std::span<const Time> durations) {
  durations_ = durations;
  clocks_.reset(entries);
  run(region.steps);
  return clocks_;
}

void RegionPlayer::run(Steps steps) {
  for (std::size_t index = 0; index < steps.size(); index += extent(steps[index])) {
    const Region::Step& step = steps[index];
    switch (step.kind) {
      case StepKind::compute:
        clocks_.compute(step.amount);
        break;
      case StepKind::start:
        clocks_.join();
        open_end_ = clocks_.open_start() + picoseconds(durations_[step.operand]);
        break;
      case StepKind::wait:
        clocks_.wait(open_end_);
        break;
      case StepKind::loop:
        run_loop(steps.subspan(index + 1, step.operand), static_cast<std::int64_t>(step.amount));
        break;
    }
  }
}

// A round that leaves the members as far apart as it found them is repeated by all later ones.
void RegionPlayer::run_loop(Steps body, std::int64_t times) {
  const std::size_t place = saved_.size();
  saved_.resize(place + clocks_.members().size());
  for (std::int64_t left = times; left-- > 0;) {
    std::ranges::copy(clocks_.members(), saved_.data() + place);
    run(body);
    const auto before = std::span{saved_}.subspan(place);
    if (!repeats(before)) continue;
    extrapolate(before, left);
    break;
  }
  saved_.resize(place);
}

bool RegionPlayer::repeats(std::span<const Member> before) const {
  const auto members = clocks_.members();
  const double period = members[0].clock - before[0].clock;
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (members[index].clock - before[index].clock != period ||
        members[index].origin != before[index].origin) {
      return false;
    }
  }
  return true;
}

void RegionPlayer::extrapolate(std::span<const Member> before, std::int64_t rounds) {
  for (std::size_t index = 0; index < before.size(); ++index) {
    Member& member = clocks_.members()[index];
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
  durations_ = durations;
  clocks_.reset(entries);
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
  const std::size_t count = clocks_.members().size();
  std::vector<Played> played;
  std::vector<Member> states;
  for (std::size_t index = 0; index < steps.size(); index += extent(steps[index])) {
    states.insert(states.end(), clocks_.members().begin(), clocks_.members().end());
    run(steps.subspan(index, extent(steps[index])));
    played.push_back({.index = index, .open_end = open_end_, .open_last = clocks_.last_to_join()});
  }
  bool in_collective = false;
  for (std::size_t place = played.size(); place-- > 0;) {
    const auto& [index, open_end, open_last] = played[place];
    const Region::Step& step = steps[index];
    const auto before = std::span{states}.subspan(place * count, count);
    if (step.kind == StepKind::wait) {
      in_collective = before[member].clock <= open_end;
    } else if (step.kind == StepKind::loop) {
      std::ranges::copy(before, clocks_.members().begin());
      member = trace_loop(steps.subspan(index + 1, step.operand),
                          static_cast<std::int64_t>(step.amount), member, runs, pieces);
    } else if (step.kind == StepKind::compute && !in_collective) {
      pieces.push_back({.member = member,
                        .task = step.task,
                        .runs = runs,
                        .length = GroupClocks::compute_time(step.amount, before[member]),
                        .lateness = 0});
    } else if (step.kind == StepKind::start && in_collective) {
      in_collective = false;
      member = open_last;
      const double first = std::ranges::min(before, {}, &Member::clock).clock;
      pieces.push_back({.member = member,
                        .task = step.task,
                        .runs = runs,
                        .length = picoseconds(durations_[step.operand]),
                        .lateness = before[member].clock - first});
    }
  }
  return member;
}

std::uint32_t RegionPlayer::trace_loop(Steps body, std::int64_t times, std::uint32_t member,
                                       std::int64_t runs, std::vector<Piece>& pieces) {
  std::vector<std::vector<Member>> rounds;  // The members before each, up to one that repeats.
  do {
    rounds.emplace_back(clocks_.members().begin(), clocks_.members().end());
    run(body);
  } while (std::ssize(rounds) < times && !repeats(rounds.back()));

  for (std::int64_t left = times; left > 0;) {
    const std::int64_t round = std::min<std::int64_t>(left, std::ssize(rounds)) - 1;
    std::ranges::copy(rounds[static_cast<std::size_t>(round)], clocks_.members().begin());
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
