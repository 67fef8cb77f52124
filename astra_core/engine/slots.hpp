#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "astra_core/engine/path_tree.hpp"
#include "astra_core/engine/pool.hpp"

namespace astra {

/// A task from when it is ready until it ends. The engine keeps nothing of any other task.
struct Running {
  TaskId id;
  std::uint32_t round = 0;      ///< How many rounds of loops its rank had begun.
  std::uint32_t cause = kNone;  ///< A reference to the critical path up to the task's start.
  Time start{};                 ///< When the task became ready; once it runs, when it began.
};

/// A slot is something that runs a limited number of tasks at once, such as a device or a stream.
/// This class holds every rank's slots, and the ready tasks that wait for a place in them.
class Slots {
 public:
  explicit Slots(PathTree& paths) : paths_{paths} {}

  [[nodiscard]] std::uint32_t size() const { return size32(slots_); }
  void add(std::uint32_t places) { slots_.push_back({.free_places = places}); }

  void request(std::uint32_t number, const Running& task) {
    Slot& slot = slots_[number];
    if (slot.next.id.rank == kNone) {
      slot.next = task;
    } else {
      if (slot.others == kNone) slot.others = heaps_.acquire();
      std::vector<Running>& heap = heaps_[slot.others];
      heap.push_back(Later{}(task, slot.next) ? task : std::exchange(slot.next, task));
      std::push_heap(heap.begin(), heap.end(), Later{});
    }
    flag(number);
  }

  /// `path` leads to the end of the task that gives up its place.
  void vacate(std::uint32_t number, std::uint32_t path) {
    Slot& slot = slots_[number];
    ++slot.free_places;
    if (slot.next.id.rank == kNone) return;
    paths_.release(std::exchange(slot.vacated_by, paths_.hold(path)));
    flag(number);
  }

  /// Calls `begin(task)` for each task that gets a place. With `in_order`, slots go by number.
  void fill(Time now, bool in_order, const auto& begin) {
    if (in_order) std::ranges::sort(flagged_);
    for (const std::uint32_t number : flagged_) {
      Slot& slot = slots_[number];
      slot.flagged = false;
      for (; slot.free_places > 0 && slot.next.id.rank != kNone; --slot.free_places) {
        Running task = take_next(slot);
        if (task.start < now) {
          paths_.release(std::exchange(task.cause, paths_.hold(slot.vacated_by)));
          task.start = now;
        }
        begin(task);
      }
      paths_.release(std::exchange(slot.vacated_by, kNone));
    }
    flagged_.clear();
  }

 private:
  struct Slot {
    Running next;  ///< The first task in line; its rank is `kNone` if there is none.
    std::uint32_t others = kNone;  ///< In `heaps_`: the rest of the line.
    std::uint32_t free_places = 0;
    std::uint32_t vacated_by = kNone;
    bool flagged = false;  ///< The slot is in `flagged_`.
  };
  struct Later {
    bool operator()(const Running& first, const Running& second) const {
      return std::tie(first.round, first.id.task) > std::tie(second.round, second.id.task);
    }
  };

  void flag(std::uint32_t number) {
    Slot& slot = slots_[number];
    if (slot.free_places > 0 && !std::exchange(slot.flagged, true)) flagged_.push_back(number);
  }

  Running take_next(Slot& slot) {
    if (slot.others == kNone) return std::exchange(slot.next, {});
    std::vector<Running>& heap = heaps_[slot.others];
    std::pop_heap(heap.begin(), heap.end(), Later{});
    const Running task = std::exchange(slot.next, heap.back());
    heap.pop_back();
    if (heap.empty()) heaps_.release(std::exchange(slot.others, kNone));
    return task;
  }

  PathTree& paths_;
  std::vector<Slot> slots_;
  Pool<std::vector<Running>> heaps_;
  std::vector<std::uint32_t> flagged_;  ///< Slots with a free place and a ready task.
};

}  // namespace astra
