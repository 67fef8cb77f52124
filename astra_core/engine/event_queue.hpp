#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra {

/// Events in order of time, then of insertion.
///
/// Ranks that move in step put thousands of events on one instant, so all but the first share a
/// bin, which is one entry of the heap. A small cache finds an instant's newest bin; a miss only
/// gives it more entries.
template <typename Event>
class EventQueue {
 public:
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] Time next_time() const { return heap_.front().time; }

  void push(Time time, const Event& event) {
    Recent& recent = recent_[cache_line(time)];
    if (recent.time != time) {
      recent = {time, kNone};
      add_entry(time, event, kNone);
    } else if (recent.bin == kNone) {
      recent.bin = open_bin();
      add_entry(time, event, recent.bin);
    } else {
      bins_[recent.bin].push_back(event);
    }
  }

  /// Replaces `events` with all those of the earliest instant.
  void pop_instant(std::vector<Event>& events) {
    const Time time = next_time();
    if (Recent& recent = recent_[cache_line(time)]; recent.time == time) recent = {};
    events.clear();
    while (!heap_.empty() && next_time() == time) {
      std::ranges::pop_heap(heap_, Later{});
      events.push_back(heap_.back().first);
      if (heap_.back().bin != kNone) empty_bin(heap_.back().bin, events);
      heap_.pop_back();
    }
  }

 private:
  struct Entry {
    Time time;
    std::uint64_t order;
    Event first;
    std::uint32_t bin;  ///< Holds the events after the first, if there may be any.
  };
  struct Later {
    bool operator()(const Entry& first, const Entry& second) const {
      return first.time != second.time ? first.time > second.time : first.order > second.order;
    }
  };
  struct Recent {
    Time time{-1};
    std::uint32_t bin = kNone;
  };
  static constexpr unsigned kCacheBits = 8;

  static std::size_t cache_line(Time time) {
    return (static_cast<std::uint64_t>(time.count()) * 0x9e3779b97f4a7c15ULL) >> (64 - kCacheBits);
  }

  void add_entry(Time time, const Event& first, std::uint32_t bin) {
    heap_.push_back({time, entered_++, first, bin});
    std::ranges::push_heap(heap_, Later{});
  }

  std::uint32_t open_bin() {
    if (free_.empty()) {
      free_.push_back(size32(bins_));
      bins_.emplace_back();
    }
    const std::uint32_t bin = free_.back();
    free_.pop_back();
    return bin;
  }

  void empty_bin(std::uint32_t number, std::vector<Event>& events) {
    std::vector<Event>& bin = bins_[number];
    events.insert(events.end(), bin.begin(), bin.end());
    // A bin keeps its storage, unless that would let many small instants hoard large buffers.
    if (bin.capacity() > 1024 && bin.capacity() > 16 * bin.size()) bin = std::vector<Event>{};
    bin.clear();
    free_.push_back(number);
  }

  std::vector<Entry> heap_;
  std::vector<std::vector<Event>> bins_;
  std::vector<std::uint32_t> free_;
  std::array<Recent, 1U << kCacheBits> recent_{};
  std::uint64_t entered_ = 0;
};

}  // namespace astra
