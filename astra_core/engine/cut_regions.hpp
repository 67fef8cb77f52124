#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "astra_core/engine/region.hpp"

namespace astra {

/// What one of a rank's calls is to the group whose regions are sought.
enum class CallRole : std::uint8_t {
  apart,   ///< A joint collective that has no link in common with the group's.
  own,     ///< A collective of the group.
  rival,   ///< A joint collective that uses the group's links, and disturbs what runs beside it.
  barred,  ///< No region can hold it, since its members do not start and end together.
};

/// The regions of one program.
struct ProgramRegions {
  std::vector<Region> regions;
  std::vector<std::uint32_t> starting_at;  ///< By task: a region, or `kNone`.
  std::int64_t tasks_saved = 0;            ///< Runs of tasks that a member need not play.

  [[nodiscard]] const Region* at(std::uint32_t task) const {
    return starting_at[task] == kNone ? nullptr : &regions[starting_at[task]];
  }
};

struct RegionRules {
  bool is_exposed = false;  ///< Other traffic may come onto the group's links at any time.
  bool may_step = true;     ///< If not, only regions that can be worked out are cut.
};

/// Finds a program's regions. `roles` are by binding. A program has regions only if its compute
/// tasks form one chain.
[[nodiscard]] ProgramRegions cut_regions(const TaskGraph& program,
                                         const std::vector<CallRole>& roles, RegionRules rules);

}  // namespace astra
