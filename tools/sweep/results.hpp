#pragma once

#include <span>
#include <string>

#include "search/sweep/rows.hpp"
#include "tools/report/report.hpp"
#include "tools/sweep/outcome.hpp"

// From a command's report to a row, and from a sweep to the data of its own.

namespace astra::sweep {

/// The scalars of a report, by column. One whose name is among `varied` gets "result."
/// before it. Refuses a report that has several `rows`.
[[nodiscard]] Results results_of(const Report& report, std::span<const std::string> varied);

[[nodiscard]] Json outcome_json(const Outcome& outcome);

}  // namespace astra::sweep
