#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "backends/packet/nscc/receiver.hpp"

namespace astra::backends {

/// A sender's record of its packets. Each that it has sent is outstanding, lost or acknowledged.
class Scoreboard {
 public:
  void clear() {
    acknowledged_.clear();
    sendings_.resize(16);
    mask_ = 15;
    count_ = lost_ = 0;
    lowest_lost_ = kNone;
  }

  [[nodiscard]] std::uint32_t lowest_missing() const { return acknowledged_.lowest_missing(); }
  [[nodiscard]] bool is_outstanding(std::uint32_t number) const {
    return !acknowledged_.has(number) && at(number).is_lost == 0;
  }
  [[nodiscard]] Time sent_at(std::uint32_t number) const {
    return Time{static_cast<Time::rep>(at(number).time)};
  }
  /// Whether an ACK is surely that of the packet's latest sending.
  [[nodiscard]] bool gives_sample(const Packet& ack) const {
    return is_outstanding(ack.number) && at(ack.number).times == (ack.is(Packet::resent) ? 2 : 1);
  }

  /// The lowest packet that is lost, or else the first new one.
  [[nodiscard]] std::uint32_t next_to_send() {
    if (lost_ == 0) return count_;
    while (acknowledged_.has(lowest_lost_) || at(lowest_lost_).is_lost == 0) ++lowest_lost_;
    return lowest_lost_;
  }

  void note_sent(std::uint32_t number, Time now) {
    const auto time = static_cast<std::uint64_t>(now.count());
    if (number < count_) {
      at(number) = {
          .time = time, .times = std::min<std::uint64_t>(at(number).times + 1, 3), .is_lost = 0};
      note_found();
      return;
    }
    if (count_ - lowest_missing() > mask_) grow();
    at(count_++) = {.time = time, .times = 1, .is_lost = 0};
  }

  void note_lost(std::uint32_t number) {
    at(number).is_lost = 1;
    ++lost_;
    lowest_lost_ = std::min(lowest_lost_, number);
  }

  /// Calls `found(number)` for each packet that was thought lost, and has come after all.
  void take(const SelectiveAck& ack, const auto& found) {
    const auto settle = [&](std::uint32_t number) {
      if (lost_ > 0 && at(number).is_lost != 0) {
        note_found();
        found(number);
      }
      acknowledged_.add(number);
    };
    while (lowest_missing() < ack.lowest_missing) settle(lowest_missing());
    for (std::uint64_t news = ack.map & ~acknowledged_.from(ack.map_start); news != 0;
         news &= news - 1) {
      settle(ack.map_start + static_cast<std::uint32_t>(std::countr_zero(news)));
    }
  }

  /// The outstanding packet that was sent first.
  [[nodiscard]] std::optional<std::uint32_t> oldest() const {
    std::optional<std::uint32_t> oldest;
    for (std::uint32_t number = lowest_missing(); number < count_; ++number) {
      if (!is_outstanding(number)) continue;
      if (!oldest || sent_at(number) < sent_at(*oldest)) oldest = number;
      if (at(number).times == 1) break;  // All later numbers were sent later.
    }
    return oldest;
  }

  void put_off(Time time) {
    for (std::uint32_t number = lowest_missing(); number < count_; ++number) {
      at(number).time += static_cast<std::uint64_t>(time.count());
    }
  }

 private:
  struct Sending {
    std::uint64_t time : 61;
    std::uint64_t times : 2;
    std::uint64_t is_lost : 1;
  };

  [[nodiscard]] Sending& at(std::uint32_t number) { return sendings_[number & mask_]; }
  [[nodiscard]] const Sending& at(std::uint32_t number) const { return sendings_[number & mask_]; }

  void note_found() {
    if (--lost_ == 0) lowest_lost_ = kNone;
  }

  void grow() {
    std::vector<Sending> larger(2 * sendings_.size());
    for (std::uint32_t number = lowest_missing(); number < count_; ++number) {
      larger[number & ((2 * mask_) + 1)] = at(number);
    }
    sendings_ = std::move(larger);
    mask_ = (2 * mask_) + 1;
  }

  SlidingBits acknowledged_;
  std::vector<Sending> sendings_;  ///< A ring, from the lowest missing packet.
  std::uint32_t mask_ = 0;
  std::uint32_t count_ = 0;
  std::uint32_t lost_ = 0;
  std::uint32_t lowest_lost_ = kNone;  ///< No packet below this number is lost.
};

}  // namespace astra::backends
