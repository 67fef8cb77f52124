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
/// Ranks that move in step put thousands of events on one instant, so the heap holds bins and not
/// events. A small cache finds an instant's newest bin; a miss only opens a second bin for it.
template <typename Event>
class EventQueue {
 public:
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] Time next_time() const { return heap_.front().time; }

  void push(Time time, const Event& event) {
    Recent& recent = recent_[cache_line(time)];
    if (recent.time != time) recent = {time, open_bin(time)};
    bins_[recent.bin].push_back(event);
  }

  /// Replaces `events` with all those of the earliest instant.
  void pop_instant(std::vector<Event>& events) {
    const Time time = next_time();
    if (Recent& recent = recent_[cache_line(time)]; recent.time == time) recent = {};
    events.clear();
    while (!heap_.empty() && next_time() == time) {
      std::ranges::pop_heap(heap_, Later{});
      std::vector<Event>& bin = bins_[heap_.back().bin];
      events.insert(events.end(), bin.begin(), bin.end());
      // A bin keeps its storage, unless that would let many small instants hoard large buffers.
      if (bin.capacity() > 1024 && bin.capacity() > 16 * bin.size()) bin = std::vector<Event>{};
      bin.clear();
      free_.push_back(heap_.back().bin);
      heap_.pop_back();
    }
  }

 private:
  struct Entry {
    Time time;
    std::uint64_t order;
    std::uint32_t bin;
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

  std::uint32_t open_bin(Time time) {
    if (free_.empty()) {
      free_.push_back(size32(bins_));
      bins_.emplace_back();
    }
    const std::uint32_t bin = free_.back();
    free_.pop_back();
    heap_.push_back({time, opened_++, bin});
    std::ranges::push_heap(heap_, Later{});
    return bin;
  }

  std::vector<Entry> heap_;
  std::vector<std::vector<Event>> bins_;
  std::vector<std::uint32_t> free_;
  std::array<Recent, 1U << kCacheBits> recent_{};
  std::uint64_t opened_ = 0;
};

}  // namespace astra
