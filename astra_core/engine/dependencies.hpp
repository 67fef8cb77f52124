#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra {

/// Which operations wait for which: a directed graph with counted loops, in flat arrays.
class Dependencies {
 public:
  struct Edge {
    std::uint32_t before;
    std::uint32_t after;
  };

  /// The operations from `first` to `last` run `times` times, each round after the `last` of the
  /// one before. Every operation in the loop descends from `first`, and only `first` waits for an
  /// operation outside it. An operation outside that waits for one inside waits for all its rounds.
  /// An operation inside that is no ancestor of `last` has no successor in the loop. No two loops
  /// have the same `last`.
  struct Loop {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint32_t times = 1;
    friend bool operator==(const Loop&, const Loop&) = default;
  };

  Dependencies() = default;
  /// An edge may repeat; it then counts twice on both sides. `loops` are in order of their `last`.
  /// With loops, every edge leads to a later operation.
  Dependencies(std::uint32_t op_count, std::span<const Edge> edges, std::vector<Loop> loops = {});

  [[nodiscard]] std::span<const std::uint32_t> successors(std::uint32_t op) const {
    return {successors_.data() + first_[op], successors_.data() + first_[op + 1]};
  }
  /// For each operation, how many ends it waits for. Of a loop's `last`, only the final round
  /// counts.
  [[nodiscard]] std::span<const std::uint32_t> waits() const { return waits_; }

  [[nodiscard]] std::span<const Loop> loops() const { return loops_; }
  /// The innermost loop that an operation is in, or that a loop is in; `kNone` if there is none.
  [[nodiscard]] std::uint32_t loop_of(std::uint32_t op) const {
    return loops_.empty() ? kNone : loop_of_[op];
  }
  [[nodiscard]] std::uint32_t loop_around(std::uint32_t loop) const { return nests_[loop].around; }
  /// How many loops lie around a loop.
  [[nodiscard]] std::uint32_t depth(std::uint32_t loop) const { return nests_[loop].depth; }
  /// How often an operation runs, and the sum of that over all operations.
  [[nodiscard]] std::int64_t runs(std::uint32_t op) const {
    return loop_of(op) == kNone ? 1 : nests_[loop_of_[op]].runs;
  }
  [[nodiscard]] std::int64_t total_runs() const { return total_runs_; }

  /// The operations, each after all that it waits for. Those that a cycle holds up are omitted.
  [[nodiscard]] std::vector<std::uint32_t> order() const;
  /// The operations of one cycle, each waiting for the one before it, or nothing if there is none.
  [[nodiscard]] std::vector<std::uint32_t> find_cycle() const;

  friend bool operator==(const Dependencies&, const Dependencies&) = default;

 private:
  struct Nest {
    std::uint32_t around = kNone;
    std::uint32_t depth = 0;
    std::int64_t runs = 1;  ///< How often each operation in the loop runs.
    friend bool operator==(const Nest&, const Nest&) = default;
  };

  void nest_loops();

  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> successors_;
  std::vector<std::uint32_t> waits_;
  std::vector<Loop> loops_;
  std::vector<Nest> nests_;             ///< By loop.
  std::vector<std::uint32_t> loop_of_;  ///< By operation; empty without loops.
  std::int64_t total_runs_ = 0;
  bool leads_forwards_ = true;  ///< Every edge goes to a later operation.
};

}  // namespace astra
