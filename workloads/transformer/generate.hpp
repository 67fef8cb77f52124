#pragma once

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// One training step on `plan.ranks()` ranks. The plan comes from `resolve_plan`. The ranks of a
/// pipeline stage share one program, unless their experts' loads differ. With local steps, the step
/// ends with `outer_exchange`: its share of the wait for the other sites.
[[nodiscard]] Workload generate_step(const Model& model, const Plan& plan, const Npu& npu,
                                     Time outer_exchange = {});

/// All of the model's, or those of LoRA's adapters.
[[nodiscard]] double trained_parameters(const Model& model, const Plan& plan, const Npu& npu);

/// What the sites of such a plan do for one fragment of the model, between two local steps.
[[nodiscard]] Workload generate_outer_exchange(const Model& model, const Plan& plan,
                                               const Npu& npu);

}  // namespace astra::workloads
