#pragma once

#include <string>
#include <vector>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// Which of the possible plans the training software would start. Both take a resolved plan.

namespace astra::workloads {

[[nodiscard]] bool stack_can_run(const Model& model, const Plan& plan);

/// A reason for each of the stack's rules that the plan breaks.
[[nodiscard]] std::vector<std::string> stack_objections(const Model& model, const Plan& plan);

}  // namespace astra::workloads
