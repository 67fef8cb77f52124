#include "astra_core/engine/fixed_rounds.hpp"

#include <algorithm>

namespace astra {

void play_rounds(const FixedRounds& collective, std::span<Time> clocks,
                 std::vector<Time>& scratch) {
  static_cast<void>(checked_sum(std::ranges::max(clocks), collective.longest));
  scratch.assign(clocks.size() + collective.routes, Time{});
  Time* const arrivals = scratch.data();
  Time* const route_free = arrivals + clocks.size();
  for (const FixedRounds::Round& round : collective.rounds) {
    for (std::uint32_t turn = 0; turn < round.repeat; ++turn) {
      for (const FixedRounds::Message& message : round.messages) {
        Time& sent = route_free[message.route];
        sent = std::max(sent, clocks[message.from]) + message.sending;
        arrivals[message.to] = std::max(arrivals[message.to], sent + message.lag);
      }
      for (std::size_t member = 0; member < clocks.size(); ++member) {
        clocks[member] = std::max(clocks[member], arrivals[member]) + round.delays[member];
      }
    }
  }
}

}  // namespace astra
