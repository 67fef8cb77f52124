#pragma once

#include <string>

#include "simulation/result.hpp"

// The parts of a summary that only a model's step has. Each is whole lines.

namespace astra {

/// The plan and the batch.
[[nodiscard]] std::string plan_lines(const Job& job, const PlannedModel& planned);
/// Throughput, memory, and the length of the whole run.
[[nodiscard]] std::string figure_lines(const Job& job, const ModelStep& step, const Npu& npu);
/// The last rank's time by parallel axis.
[[nodiscard]] std::string axis_breakdown_table(const JobResult& job, const ModelStep& step);
/// What was filled in, and how far to trust the result.
[[nodiscard]] std::string caveat_lines(const PlannedModel& planned);
/// How near such steps came to measured ones.
[[nodiscard]] std::string accuracy_text(const Accuracy& accuracy);

}  // namespace astra
