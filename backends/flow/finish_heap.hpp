#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra::backends {

/// A binary heap of ids, lowest key first, which notes in `places` where each id is, so that a
/// small move costs a comparison or two. Heaps that never hold the same id can share their places.
/// Ties are not broken, which makes a burst of equal keys cheap; their order still depends on
/// nothing but the calls made.
template <typename Key>
class IdHeap {
 public:
  using Places = std::span<std::uint32_t>;  ///< By id; `kNone` for one that is in no heap.

  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] Key first_key() const { return heap_.front().key; }
  [[nodiscard]] std::uint32_t first_id() const { return heap_.front().id; }
  [[nodiscard]] Key key_at(std::uint32_t place) const { return heap_[place].key; }

  /// Adds the id, or moves it.
  void set(std::uint32_t id, Key key, Places places) {
    if (places[id] == kNone) {
      places[id] = size32(heap_);
      heap_.emplace_back();
    }
    settle(places[id], {key, id}, places);
  }

  void remove(std::uint32_t id, Places places) {
    const Entry last = heap_.back();
    heap_.pop_back();
    if (last.id != id) settle(places[id], last, places);
    places[id] = kNone;
  }

 private:
  struct Entry {
    Key key;
    std::uint32_t id;
  };

  /// Moves the hole up or down to where `entry` belongs, and fills it.
  void settle(std::size_t hole, Entry entry, Places places) {
    const auto fill_hole = [&](Entry with) {
      heap_[hole] = with;
      places[with.id] = static_cast<std::uint32_t>(hole);
    };
    while (hole > 0 && entry.key < heap_[(hole - 1) / 2].key) {
      fill_hole(heap_[(hole - 1) / 2]);
      hole = (hole - 1) / 2;
    }
    for (std::size_t child = (2 * hole) + 1; child < heap_.size(); child = (2 * hole) + 1) {
      if (child + 1 < heap_.size()) child += heap_[child + 1].key < heap_[child].key ? 1 : 0;
      if (entry.key <= heap_[child].key) break;
      fill_hole(heap_[child]);
      hole = child;
    }
    fill_hole(entry);
  }

  std::vector<Entry> heap_;
};

/// A heap of ids by their predicted finishes, which move whenever a rate does. A `Moment` is a
/// reading of anything that only goes forward, such as the bytes served so far.
template <typename Moment = Time>
class FinishHeap {
 public:
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] Moment next_time() const { return heap_.first_key(); }
  [[nodiscard]] std::uint32_t next_id() const { return heap_.first_id(); }

  /// Adds the id, or moves it.
  void set(std::uint32_t id, Moment time) {
    if (id >= places_.size()) places_.resize(std::size_t{id} + 1, kNone);
    heap_.set(id, time, places_);
  }
  /// As `set`, unless the id is already there with an earlier time.
  void lower(std::uint32_t id, Moment time) {
    if (!has(id) || time < heap_.key_at(places_[id])) set(id, time);
  }

  std::uint32_t pop() {
    const std::uint32_t id = next_id();
    heap_.remove(id, places_);
    return id;
  }
  /// Does nothing if the id is not there.
  void remove(std::uint32_t id) {
    if (has(id)) heap_.remove(id, places_);
  }

 private:
  [[nodiscard]] bool has(std::uint32_t id) const {
    return id < places_.size() && places_[id] != kNone;
  }

  IdHeap<Moment> heap_;
  std::vector<std::uint32_t> places_;
};

}  // namespace astra::backends
