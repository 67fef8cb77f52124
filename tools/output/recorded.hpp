#pragma once

#include <string>
#include <vector>

#include "simulation/explanation.hpp"
#include "tools/text/layout.hpp"

// A profile's recorded times beside the simulated ones.

namespace astra {

/// Each with its header. The second is empty if no collective was modelled.
[[nodiscard]] std::vector<TableRow> recorded_step_rows(const RecordedTimes& times);
[[nodiscard]] std::vector<TableRow> recorded_collective_rows(const RecordedTimes& times);

/// Which ranks were recorded, what they stand for among `ranks`, and what that leaves uncertain.
[[nodiscard]] std::string recording_note(const RecordedTimes& times, std::size_t ranks);

/// All three, for a summary.
[[nodiscard]] std::string recorded_tables(const RecordedTimes& times, std::size_t ranks);

}  // namespace astra
