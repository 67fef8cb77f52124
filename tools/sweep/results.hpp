#pragma once

#include <span>
#include <string>
#include <string_view>

#include "astra_core/warnings.hpp"
#include "search/sweep/rows.hpp"
#include "tools/sweep/outcome.hpp"

// From a command's JSON to a row, and from a sweep to JSON.

namespace astra::sweep {

/// The scalars of a command's JSON, by column. One whose name is among `varied` gets "result."
/// before it. Refuses JSON that has several `rows`.
[[nodiscard]] Results results_of(std::string_view json, std::span<const std::string> varied);

[[nodiscard]] std::string outcome_json(const Outcome& outcome, const Warnings& warnings);

}  // namespace astra::sweep
