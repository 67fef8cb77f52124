#pragma once

#include <string>

#include "simulation/model_step.hpp"
#include "tools/report/report.hpp"

// The keys that a model adds to a result.

namespace astra {

[[nodiscard]] Json plan_json(const ResolvedPlan& resolved);
[[nodiscard]] Json run_estimate_json(const RunEstimate& run);

/// The throughput, the length of the run, the model, its plan and memory, and what was assumed.
[[nodiscard]] Json model_step_json(const ModelStep& step);

/// The data of `generate`. `planned` is null for a profile.
[[nodiscard]] Json generation_json(const PlannedModel* planned, const std::string& prefix,
                                   std::int64_t ranks, std::int64_t nodes);

}  // namespace astra
