#pragma once

#include <span>
#include <string>

#include "astra_core/facts/facts.hpp"
#include "astra_core/warnings.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// A command's facts as a row, by their roles. A column whose name is among `varied` gets "result."
/// before it. Refuses an opened table that has several rows.
[[nodiscard]] Results results_of(std::span<const Fact> facts, const Warnings& warnings,
                                 std::span<const std::string> varied);

}  // namespace astra::search::sweep
