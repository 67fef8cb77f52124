#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "simulation/model_step.hpp"

// The keys that a model adds to a result.

namespace astra {

[[nodiscard]] nlohmann::ordered_json plan_json(const ResolvedPlan& resolved);
[[nodiscard]] nlohmann::ordered_json run_estimate_json(const RunEstimate& run);

/// The throughput, the length of the run, the model, its plan and memory, and what was assumed.
[[nodiscard]] nlohmann::ordered_json model_step_json(const ModelStep& step);

/// The whole output of `generate`. `planned` is null for a profile.
[[nodiscard]] std::string generation_json(const PlannedModel* planned, const std::string& prefix,
                                          std::int64_t ranks, std::int64_t nodes,
                                          const Warnings& warnings);

}  // namespace astra
