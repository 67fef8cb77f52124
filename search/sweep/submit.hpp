#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/sweep/outcome.hpp"
#include "search/sweep/request.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// The command lines of the Slurm jobs.
struct JobWords {
  std::vector<std::string> program;  ///< As in `Arguments`.
  /// A task's words after the program. It adds --part and its own table.
  std::vector<std::string> part;
  std::string_view table_flag = "--output";
  /// The last job's words. It adds --merge and the folder of the parts.
  std::vector<std::string> merge;
  /// Whether the last job goes on searching. If so, it gets cores as a task does, and may change
  /// rows.
  bool merge_goes_on = false;
};

/// Gathers what earlier jobs have done into the table. If it still lacks points, submits a task for
/// each part that has one of them, and a job that merges the parts.
[[nodiscard]] std::optional<Submission> submit_missing(const Request& request,
                                                       const JobWords& words,
                                                       const Heading& heading);

}  // namespace astra::search::sweep
