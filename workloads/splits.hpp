#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/units.hpp"

namespace astra::workloads {

/// The sizes of an all-to-all whose members send unlike amounts. Members are in the group's order.
struct Splits {
  struct Member {
    Bytes total;  ///< All that it sends, its own share included.
    /// What it sends to each receiver. Empty if the total is divided evenly.
    std::vector<Bytes> parts;
    friend auto operator<=>(const Member&, const Member&) = default;
  };

  std::vector<Member> members;
  friend auto operator<=>(const Splits&, const Splits&) = default;

  [[nodiscard]] Bytes sent(std::uint32_t from, std::uint32_t to) const {
    const Member& sender = members[from];
    return sender.parts.empty() ? share_of(sender.total, 1, std::ssize(members)) : sender.parts[to];
  }

  /// The most that any member sends, which every member's operation has as its size.
  [[nodiscard]] Bytes largest() const {
    Bytes most;
    for (const Member& member : members) most = member.total > most ? member.total : most;
    return most;
  }

  [[nodiscard]] bool is_even() const {
    for (const Member& member : members) {
      if (!member.parts.empty() || member.total != members.front().total) return false;
    }
    return true;
  }
};

}  // namespace astra::workloads
