#pragma once

#include <cstdint>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// What makes a plan possible.

namespace astra {

/// Fills in what a request leaves open: dp takes the NPUs that it can, the other degrees are 1,
/// and the model's batch moves to the nearest that divides. The result may be impossible.
[[nodiscard]] Plan complete_plan(const Model& model, const Plan& request, std::uint32_t npus);

/// Whether a completed plan can run on that many NPUs, memory apart.
[[nodiscard]] bool is_possible(const Model& model, const Plan& plan, std::uint32_t npus);

/// Refuses a request whose completion is impossible, and names the nearest values that work.
void check_plan(const Model& model, const Plan& request, std::uint32_t npus);

}  // namespace astra
