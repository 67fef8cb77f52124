#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra {

/// Events in order of time, then of insertion. No event may be pushed for a time before the last
/// that was taken.
///
/// This is a radix heap. An event lies in the bucket of the highest digit in which its time differs
/// from the last time taken. Taking an instant spreads the rest of its bucket over lower digits, so
/// an event is moved two or three times, and never compared with others in a tree.
template <typename Event>
class EventQueue {
 public:
  [[nodiscard]] bool empty() const { return levels_ == 0; }
  /// `kNoEvent` if there is no event.
  [[nodiscard]] Time next_time() const { return next_; }

  void push(Time time, const Event& event) {
    if (time < last_) throw std::logic_error{"an event lies in the past"};
    std::uint32_t cell = free_;
    if (cell == kNone) {
      cell = size32(cells_);
      cells_.emplace_back();
    } else {
      free_ = cells_[cell].next;
    }
    // A whole cell would be built on the stack first, and reading it back stalls the processor.
    Cell& entry = cells_[cell];
    entry.time = time;
    entry.event = event;
    entry.next = kNone;
    file(cell, time);
    next_ = std::min(next_, time);
  }

  /// Replaces `events` with all those of the earliest instant.
  void pop_instant(std::vector<Event>& events) {
    pop_instant(events, [](const Event&) {});
  }
  /// Also calls `draws_near(event)` for some events that come soon after, so that their data can be
  /// fetched.
  void pop_instant(std::vector<Event>& events, const auto& draws_near) {
    events.clear();
    const unsigned level = std::countr_zero(levels_);
    std::uint32_t cell = first_bucket().head;
    digits_[level] &= digits_[level] - 1;
    if (digits_[level] == 0) levels_ &= levels_ - 1;
    const Time now = last_ = next_;
    while (cell != kNone) {
      Cell& entry = cells_[cell];
      const std::uint32_t following = entry.next;
      if (following != kNone) __builtin_prefetch(&cells_[following]);
      if (entry.time == now) {
        events.push_back(entry.event);
        entry.next = free_;
        free_ = cell;
      } else {
        entry.next = kNone;
        file(cell, entry.time);
        draws_near(entry.event);
      }
      cell = following;
    }
    next_ = empty() ? kNoEvent : first_bucket().earliest;
  }

 private:
  static constexpr unsigned kDigitBits = 6;
  static constexpr unsigned kDigits = 1U << kDigitBits;
  static constexpr unsigned kLevels = (64 + kDigitBits - 1) / kDigitBits;

  struct Cell {
    Time time;
    Event event;
    std::uint32_t next;
  };
  struct Bucket {
    Time earliest;
    std::uint32_t head;
    std::uint32_t tail;
  };

  [[nodiscard]] const Bucket& first_bucket() const {
    const unsigned level = std::countr_zero(levels_);
    return buckets_[level][std::countr_zero(digits_[level])];
  }

  void file(std::uint32_t cell, Time time) {
    const auto bits = static_cast<std::uint64_t>(time.count());
    const std::uint64_t differing = (bits ^ static_cast<std::uint64_t>(last_.count())) | 1U;
    const auto level = static_cast<unsigned>(63 - std::countl_zero(differing)) / kDigitBits;
    const std::uint64_t digit = (bits >> (level * kDigitBits)) % kDigits;
    Bucket& bucket = buckets_[level][digit];
    if (((digits_[level] >> digit) & 1U) == 0) {
      digits_[level] |= std::uint64_t{1} << digit;
      levels_ |= 1U << level;
      bucket = {time, cell, cell};
    } else {
      cells_[bucket.tail].next = cell;
      bucket.tail = cell;
      bucket.earliest = std::min(bucket.earliest, time);
    }
  }

  std::vector<Cell> cells_;
  std::uint32_t free_ = kNone;  ///< The first of a list of unused cells.
  unsigned levels_ = 0;         ///< A bit for each level that has an event.
  Time last_{};
  Time next_ = kNoEvent;
  std::array<std::uint64_t, kLevels> digits_{};  ///< By level, a bit for each bucket in use.
  std::array<std::array<Bucket, kDigits>, kLevels> buckets_{};
};

}  // namespace astra
