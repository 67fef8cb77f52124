#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra {

/// Predicted finishes, which move whenever a rate does. A binary heap that knows where each id is,
/// so that a small move costs a comparison or two. Ties are not broken, which makes a burst of
/// equal times cheap; their order still depends on nothing but the calls made.
///
/// A `Moment` is a reading of any clock that only goes forward, such as the bytes served so far.
template <typename Moment = Time>
class FinishHeap {
 public:
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] Moment next_time() const { return heap_.front().time; }
  [[nodiscard]] std::uint32_t next_id() const { return heap_.front().id; }

  /// Adds the id, or moves it.
  void set(std::uint32_t id, Moment time) {
    if (id >= places_.size()) places_.resize(std::size_t{id} + 1, kNone);
    if (places_[id] == kNone) {
      places_[id] = size32(heap_);
      heap_.emplace_back();
    }
    settle(places_[id], {time, id});
  }

  std::uint32_t pop() {
    const std::uint32_t id = heap_.front().id;
    remove(id);
    return id;
  }

  void remove(std::uint32_t id) {
    const Entry last = heap_.back();
    heap_.pop_back();
    if (last.id != id) settle(places_[id], last);
    places_[id] = kNone;
  }

 private:
  struct Entry {
    Moment time;
    std::uint32_t id;
  };

  /// Moves the hole up or down to where `entry` belongs, and fills it.
  void settle(std::size_t hole, Entry entry) {
    while (hole > 0 && entry.time < heap_[(hole - 1) / 2].time) {
      put(hole, heap_[(hole - 1) / 2]);
      hole = (hole - 1) / 2;
    }
    for (std::size_t child = (2 * hole) + 1; child < heap_.size(); child = (2 * hole) + 1) {
      if (child + 1 < heap_.size()) child += heap_[child + 1].time < heap_[child].time ? 1 : 0;
      if (entry.time <= heap_[child].time) break;
      put(hole, heap_[child]);
      hole = child;
    }
    put(hole, entry);
  }

  void put(std::size_t place, Entry entry) {
    heap_[place] = entry;
    places_[entry.id] = static_cast<std::uint32_t>(place);
  }

  std::vector<Entry> heap_;
  std::vector<std::uint32_t> places_;
};

}  // namespace astra
