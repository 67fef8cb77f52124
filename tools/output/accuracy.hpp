#pragma once

#include <optional>

#include "simulation/accuracy/accuracy.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// Adds the fact "accuracy", and sets the report's sentence on how far to trust it. Given the time
/// of the `step`, both have that time's prediction interval.
void add_accuracy(Report& report, const simulation::Accuracy& accuracy, std::optional<Time> step);

}  // namespace astra::tools
