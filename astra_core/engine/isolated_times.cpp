#include "astra_core/engine/isolated_times.hpp"

#include <algorithm>
#include <stdexcept>

namespace astra {

Time IsolatedTimes::duration(std::uint32_t collective, std::uint32_t member) {
  const std::uint32_t lockstep = graph_.collectives[collective].lockstep;
  if (lockstep != kNone) return duration(lockstep, 0);
  if (times_[collective].empty()) times_[collective] = play(collective);
  return times_[collective][member];
}

std::vector<Time> IsolatedTimes::play(std::uint32_t collective) {
  const std::uint32_t members = graph_.schedule_of(collective).members;
  if (const std::uint32_t rounds = graph_.collectives[collective].rounds; rounds != kNone) {
    std::vector<Time> clocks(members);
    play_rounds(graph_.rounds[rounds], clocks, scratch_);
    return clocks;
  }
  return play_on_network({&collective, 1});
}

Time IsolatedTimes::together(std::span<const std::uint32_t> collectives) {
  return std::ranges::max(play_on_network(collectives));
}

std::vector<Time> IsolatedTimes::play_on_network(std::span<const std::uint32_t> collectives) {
  const Time start = now_;
  std::vector<Time> times;
  std::size_t left = 0;
  for (std::uint32_t owner = 0; owner < collectives.size(); ++owner) {
    const std::uint32_t members = graph_.schedule_of(collectives[owner]).members;
    player_.open(owner, collectives[owner]);
    for (std::uint32_t member = 0; member < members; ++member) player_.start(start, owner, member);
    times.resize(std::max<std::size_t>(times.size(), members));
    left += members;
  }
  for (std::vector<CollectivePlayer::Finish> finished; left > 0; left -= finished.size()) {
    network_.run_ahead(player_.next_event());
    const Time network_event = network_.next_event();
    now_ = std::min(network_event, player_.next_event());
    if (now_ == kNoEvent) throw std::logic_error{"a collective's schedule stalls on its own"};
    if (network_event == now_) player_.take(now_, network_.advance_to(now_));
    player_.advance_to(now_, finished);
    for (const CollectivePlayer::Finish& finish : finished) times[finish.member] = now_ - start;
  }
  return times;
}

}  // namespace astra
