#pragma once

#include <span>
#include <string>

#include "astra_core/facts/facts.hpp"
#include "astra_core/warnings.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// Turns a command's facts into the cells of a row, as their roles say. A column whose name is
/// among `varied` gets "result." before it. Refuses a table with the role `opened` that has several
/// rows.
[[nodiscard]] Results results_of(std::span<const Fact> facts, const Warnings& warnings,
                                 std::span<const std::string> varied);

}  // namespace astra::search::sweep
