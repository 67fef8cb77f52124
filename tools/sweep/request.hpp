#pragma once

#include "search/sweep/digest.hpp"
#include "search/sweep/run.hpp"
#include "tools/command.hpp"

// What the flags of a sweep ask for.

namespace astra::sweep {

struct Subject {
  Command command;
  Study study;  ///< The command's flags and its operand are among its fixed values.
};

/// From --study, --vary and the words that are passed on. Flags win over the file.
[[nodiscard]] Subject subject_of(const Arguments& arguments);
[[nodiscard]] Part part_of(const Arguments& arguments);
[[nodiscard]] Goal goal_of(const Arguments& arguments);

}  // namespace astra::sweep
