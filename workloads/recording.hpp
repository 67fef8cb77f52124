#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// What a profile measured, beside the work that was rebuilt from it.
struct Recording {
  std::string device;           ///< The GPU's name, if the profile gives it.
  std::uint32_t job_ranks = 0;  ///< Of the job that ran.
  std::vector<Rank> ranks;      ///< Those that were recorded. The i-th made program i.
  Time time{};                  ///< The longest that any one rank recorded.
  /// How long work stood ready on a device for no cause that the profile shows, on the worst rank.
  Time unexplained{};

  std::vector<std::string> steps;  ///< "ProfilerStep#12"
  /// When the first step began, and then when each one's host and device work had ended.
  std::vector<Time> marks;
  std::vector<std::vector<std::uint32_t>> mark_ops;  ///< By program: the nodes that end then.
};

/// The job's time for a mark, from those of two ranks. The first step begins with the first rank,
/// and a step ends with the last.
[[nodiscard]] constexpr Time joint_mark(std::size_t mark, Time first, Time second) {
  return (first < second) == (mark == 0) ? first : second;
}

/// A collective that has both a recorded time and a size to model.
struct MeasuredCollective {
  Rank rank = 0;  ///< The first member of its group.
  std::uint32_t op = 0;
  std::uint32_t group = 0;  ///< In `Workload::groups`.
};

/// Each such collective of a profile once, however many ranks stand in for those that ran it.
[[nodiscard]] std::vector<MeasuredCollective> measured_collectives(const Workload& workload);

}  // namespace astra::workloads
