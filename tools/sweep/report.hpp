#pragma once

#include <memory>
#include <optional>
#include <string>

#include "search/sweep/outcome.hpp"
#include "tools/report/report.hpp"

namespace astra::tools::sweep {

/// Adds what was submitted to Slurm. The report must have the fact `table`.
void add_submission(Report& report, const search::sweep::Submission& submission);

/// The result of `sweep`, whose drawings read the table again. `page` is the file of --report.
[[nodiscard]] Report sweep_report(const std::shared_ptr<const search::sweep::Outcome>& outcome,
                                  const Warnings& warnings, const std::optional<std::string>& page);

}  // namespace astra::tools::sweep
