#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra {

/// Counts the unfinished predecessors of one rank's tasks. A task has a counter only from its first
/// predecessor's end to its last one's, so memory follows what is in flight. The counters lie in a
/// hash table with linear probing.
class JoinCounters {
 public:
  /// Notes one of the `waits` ends that a task waits for, and says whether it was the last.
  [[nodiscard]] bool arrive(std::uint32_t task, std::uint32_t waits) {
    if (waits == 1) return true;
    if (first_.task == task) {
      if (--first_.missing > 0) return false;
      first_ = {};
      return true;
    }
    if (const std::size_t place = used_ == 0 ? 0 : find(task);
        used_ > 0 && cells_[place].task == task) {
      if (--cells_[place].missing > 0) return false;
      erase(place);
      return true;
    }
    const Cell older = std::exchange(first_, {task, waits - 1});
    if (older.task == kNone) return false;
    if (2 * used_ >= cells_.size()) grow();
    cells_[find(older.task)] = older;
    ++used_;
    return false;
  }

 private:
  struct Cell {
    std::uint32_t task = kNone;
    std::uint32_t missing = 0;
  };

  [[nodiscard]] std::size_t wrapped(std::size_t place) const { return place & (cells_.size() - 1); }
  [[nodiscard]] std::size_t home(std::uint32_t task) const {
    return wrapped((task * 0x9e3779b97f4a7c15ULL) >> 32U);
  }
  [[nodiscard]] std::size_t find(std::uint32_t task) const {
    std::size_t place = home(task);
    while (cells_[place].task != kNone && cells_[place].task != task) place = wrapped(place + 1);
    return place;
  }

  /// Moves later cells of the run into the hole, so that none is cut off from its home.
  void erase(std::size_t hole) {
    for (std::size_t place = wrapped(hole + 1); cells_[place].task != kNone;
         place = wrapped(place + 1)) {
      if (wrapped(place - home(cells_[place].task)) < wrapped(place - hole)) continue;
      cells_[hole] = cells_[place];
      hole = place;
    }
    cells_[hole] = {};
    --used_;
  }

  void grow() {
    const std::size_t size = cells_.empty() ? 4 : 2 * cells_.size();
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(size))) {
      if (cell.task != kNone) cells_[find(cell.task)] = cell;
    }
  }

  Cell first_;               ///< The newest counter, which mostly is the only one.
  std::vector<Cell> cells_;  ///< The size is a power of two.
  std::size_t used_ = 0;
};

}  // namespace astra
