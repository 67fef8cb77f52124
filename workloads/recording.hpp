#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// What a profile measured, beside the work that was rebuilt from it.
struct Recording {
  std::string device;           ///< The GPU's name, if the profile gives it.
  std::uint32_t job_ranks = 0;  ///< The number of ranks in the job that ran.
  std::vector<Rank> ranks;      ///< The ranks that were recorded. Program i is made from the i-th.
  Time time{};                  ///< The longest time that any one rank recorded.
  /// How long work stood ready on a device for no cause that the profile shows, on the worst rank.
  Time unexplained{};

  std::vector<std::string> steps;  ///< The steps' names, such as "ProfilerStep#12".
  /// When the first step began, and then when each one's host and device work had ended.
  std::vector<Time> marks;
  /// For each program, the operations that end at those marks.
  std::vector<std::vector<std::uint32_t>> mark_ops;
};

/// The whole job's time for a mark, from the times of two ranks. The first step begins with the
/// earliest rank, and a step ends with the latest.
[[nodiscard]] constexpr Time joint_mark(std::size_t mark, Time first, Time second) {
  return (first < second) == (mark == 0) ? first : second;
}

/// A collective that has both a recorded time and a size to model.
struct MeasuredCollective {
  Rank rank = 0;  ///< The first member of its group.
  std::uint32_t op = 0;
  std::uint32_t group = 0;  ///< In `Workload::groups`.
};

/// Lists each such collective of a profile once, however many simulated ranks copy those that ran
/// it.
[[nodiscard]] std::vector<MeasuredCollective> measured_collectives(const Workload& workload);

}  // namespace astra::workloads
