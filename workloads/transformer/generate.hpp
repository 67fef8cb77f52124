#pragma once

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/workload.hpp"

namespace astra {

/// One training step on `plan.ranks()` ranks. The plan comes from `resolve_plan`. The ranks of a
/// pipeline stage share one program, or two if their experts' loads differ.
[[nodiscard]] Workload generate_step(const Model& model, const Plan& plan, const Npu& npu);

}  // namespace astra
