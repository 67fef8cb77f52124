#pragma once

#include <optional>

#include "search/sweep/rows.hpp"
#include "tools/command.hpp"
#include "tools/sweep/outcome.hpp"

namespace astra::sweep {

/// Gathers what earlier jobs have done into the table. If it still lacks points, submits a task for
/// each part that has one of them, and a job that merges the parts.
[[nodiscard]] std::optional<Submission> submit_missing(const Arguments& arguments,
                                                       const std::string& output,
                                                       const Heading& heading);

}  // namespace astra::sweep
