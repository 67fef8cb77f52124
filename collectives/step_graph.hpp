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
    std::uint32_t step = 0;  ///< That waits for it.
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

  /// A member's input starts at block 0. Blocks that are neither input nor output are scratch.
  /// Where a member has only a share of the buffer, that lies at its place in the whole.
  struct Memory {
    std::uint32_t blocks = 0;
    std::uint32_t output = 0;  ///< The result's first block; 0 to work in place.
  };

  /// `repeat` times: send, wait for the messages that name this step, and then work on them.
  struct Step {
    std::uint32_t member = 0;
    std::vector<Send> sends;
    std::uint32_t repeat = 1;
    std::int64_t shift = 0;
    bool acknowledged = false;           ///< It also waits for its own messages to arrive.
    std::int64_t reduction_traffic = 0;  ///< In blocks.
    Time compute{};
  };

  std::uint32_t members = 0;
  std::int64_t blocks = 1;
  /// An import that names no blocks gives only sizes, as counts. It also pays no endpoint delay.
  bool imported = false;
  std::vector<Step> steps;   ///< Sorted by member.
  Dependencies order;        ///< Among the steps of one member.
  std::vector<Copy> copies;  ///< Sorted by step.
  /// Without it, there is just the buffer, and the block of an all-to-all that a member owns
  /// collects all that reaches it.
  std::optional<Memory> memory;
};

/// A step for each round in which a member has a part.
[[nodiscard]] StepGraph to_steps(const Rounds& pattern);

}  // namespace astra::collectives
