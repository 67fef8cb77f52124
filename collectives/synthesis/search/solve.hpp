#pragma once

#include "astra_core/effort.hpp"
#include "collectives/synthesis/search/bounds.hpp"

namespace astra::collectives::synthesis {

/// The work that a search may do, in transfers placed.
[[nodiscard]] constexpr double budget_of(Effort effort) {
  return effort == Effort::fast ? 0 : (effort == Effort::normal ? 2e6 : 32e6);
}

/// The best timetable that a search found, with its time and a lower bound.
struct Solution {
  Timetable timetable;
  Time time{};
  Bound bound;
  std::uint32_t passes = 0;
};

/// About how many transfers the task takes.
[[nodiscard]] double expected_moves(const LinkModel& model, const Task& task);

/// Makes one pass, and then more with other tactics until one meets the bound or the budget is
/// spent.
[[nodiscard]] Solution solve(const LinkModel& model, const Task& task,
                             const SearchOptions& options);

/// What `fast` effort finds, with only the quick bound.
[[nodiscard]] Solution first_pass(const LinkModel& model, const Task& task, std::uint64_t seed);

}  // namespace astra::collectives::synthesis
