#pragma once

#include <optional>

#include "simulation/accuracy/accuracy.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// Adds the fact "accuracy", and makes it the report's own word on how far to trust it. With the
/// time of the `step`, it has that time's range.
void add_accuracy(Report& report, const simulation::Accuracy& accuracy, std::optional<Time> step);

}  // namespace astra::tools
