#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/sweep/outcome.hpp"
#include "search/sweep/request.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// What the jobs run.
struct JobWords {
  std::vector<std::string> program;  ///< As in `Arguments`.
  std::vector<std::string> part;     ///< After the program. A task adds --part and its own table.
  std::string_view table_flag = "--output";
  std::vector<std::string> merge;  ///< The last job adds --merge and the folder of the parts.
  /// That job has work of its own to do, for which it gets cores, and which changes rows.
  bool merge_goes_on = false;
};

/// Gathers what earlier jobs have done into the table. If it still lacks points, submits a task for
/// each part that has one of them, and a job that merges the parts.
[[nodiscard]] std::optional<Submission> submit_missing(const Request& request,
                                                       const JobWords& words,
                                                       const Heading& heading);

}  // namespace astra::search::sweep
