#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "collectives/patterns.hpp"

namespace astra::collectives {

/// A phase as each member sees it. Built-in and imported algorithms both come to this.
struct StepGraph {
  struct Send {
    std::uint32_t step = 0;  ///< The receiver's step, which waits for the message.
    Blocks blocks;
    bool reduces = false;
    std::uint32_t into = kNone;  ///< The receiver's first block, if the blocks change their place.
  };

  /// Blocks that a member moves within its own memory, once a step's messages are there.
  struct Copy {
    std::uint32_t step = 0;
    std::uint32_t from = 0;
    std::uint32_t into = 0;
    std::uint32_t count = 1;
    bool reduces = false;
  };

  /// The layout of a member's memory. Its input starts at block 0, and blocks that are neither
  /// input nor output are scratch. Where a member has only a share of the buffer, that lies at its
  /// place in the whole.
  struct Memory {
    std::uint32_t blocks = 0;
    std::uint32_t output = 0;  ///< The result's first block; 0 to work in place.
  };

  /// A step sends, waits for the messages that name it, and then works on them, and it does all
  /// that `repeat` times.
  struct Step {
    std::uint32_t member = 0;
    std::vector<Send> sends;
    std::uint32_t repeat = 1;
    std::int64_t shift = 0;
    bool acknowledged = false;           ///< The step also waits for its own messages to arrive.
    std::int64_t reduction_traffic = 0;  ///< The blocks that it reads and writes to reduce.
    Time compute{};
  };

  std::uint32_t members = 0;
  std::int64_t blocks = 1;
  /// The graph is an import that names no blocks, and gives only sizes, as counts. It also pays no
  /// endpoint delay.
  bool imported = false;
  std::vector<Step> steps;   ///< Sorted by member.
  Dependencies order;        ///< Dependencies, each between two steps of one member.
  std::vector<Copy> copies;  ///< Sorted by step.
  /// Without this, a member has just the buffer, and the block of an all-to-all that it owns
  /// collects all that reaches it.
  std::optional<Memory> memory;
};

/// Gives each member a step for each round in which it has a part.
[[nodiscard]] StepGraph to_steps(const Rounds& pattern);

}  // namespace astra::collectives
