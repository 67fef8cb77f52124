#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/packet/nscc/sliding_bits.hpp"
#include "backends/packet/plane/packet.hpp"

namespace astra::backends {

/// What an ACK says, besides the number, entropy and flags of the packet that caused it.
struct SelectiveAck {
  std::uint32_t lowest_missing = 0;
  std::uint32_t map_start = 0;
  std::uint64_t map = 0;            ///< Which of 64 packets have come.
  std::int64_t received_bytes = 0;  ///< Wire bytes so far, without duplicates.
};

/// Accepts a flow's packets in any order, and decides which to acknowledge.
class NsccReceiver {
 public:
  /// `slack` is what the sender's window holds beyond a round trip's bytes. On a very short path,
  /// the sender would stall if it had to wait for the usual 16 KiB.
  void clear(double slack) {
    bytes_per_ack_ = static_cast<std::int64_t>(std::min(slack, 16384.0));
    have_.clear();
    count_ = 0;
    bytes_ = unanswered_bytes_ = 0;
    is_asked_ = false;
  }

  [[nodiscard]] bool has(std::uint32_t number) const { return have_.has(number); }
  [[nodiscard]] std::uint32_t count() const { return count_; }

  /// Takes a whole packet, and says whether to answer it.
  [[nodiscard]] bool accept(const Packet& packet, bool is_new) {
    unanswered_bytes_ += packet.size;
    bool answers = count_ == 0 || !is_new || packet.is(Packet::marked | Packet::wants_ack) ||
                   unanswered_bytes_ >= bytes_per_ack_;
    is_asked_ = is_asked_ || packet.is(Packet::wants_ack);
    if (is_new) {
      have_.add(packet.number);
      bytes_ += packet.size;
      // A request is answered again when the gaps before it have closed.
      if (++count_ == have_.lowest_missing() && is_asked_) {
        answers = true;
        is_asked_ = false;
      }
    }
    if (answers) unanswered_bytes_ = 0;
    return answers;
  }

  [[nodiscard]] SelectiveAck ack_for(const Packet& packet) const {
    const std::uint32_t lowest = have_.lowest_missing();
    const std::uint32_t start = packet.is(Packet::marked | Packet::wants_ack)
                                    ? packet.number
                                    : std::max(std::max(packet.number, 63U) - 63, lowest + 1);
    return {.lowest_missing = lowest,
            .map_start = start,
            .map = have_.from(start),
            .received_bytes = bytes_};
  }

 private:
  SlidingBits have_;
  std::uint32_t count_ = 0;
  bool is_asked_ = false;
  std::int64_t bytes_ = 0;
  std::int64_t unanswered_bytes_ = 0;
  std::int64_t bytes_per_ack_ = 0;
};

}  // namespace astra::backends
