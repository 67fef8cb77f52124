#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/units.hpp"

namespace astra {

/// A collective in which every message takes the same time whenever it leaves, and no member can
/// finish before all have started. The members' finishes are then a max-plus function of their
/// starts, which needs no events.
struct FixedRounds {
  struct Message {
    Time sending;  ///< The message holds its route for this long.
    Time lag;      ///< From the end of sending to the arrival.
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t route;
  };
  /// Each member sends its messages, waits for those sent to it, and then waits its delay; all that
  /// `repeat` times.
  struct Round {
    std::vector<Message> messages;
    std::vector<Time> delays;  ///< By member.
    std::uint32_t repeat = 1;
  };

  std::vector<Round> rounds;
  std::uint32_t routes = 0;
  Time longest{};  ///< No member finishes later than this after the last start.
};

/// Replaces each member's start with its finish. `scratch` only saves allocations.
void play_rounds(const FixedRounds& collective, std::span<Time> clocks, std::vector<Time>& scratch);

}  // namespace astra
