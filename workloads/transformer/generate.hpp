#pragma once

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// Generates one training step on `plan.ranks()` ranks. The plan comes from `resolve_plan`. The
/// ranks of a pipeline stage share one program, unless their experts' loads differ. With local
/// steps, the step ends with a wait of `outer_exchange`, which is its share of the wait for the
/// other sites.
[[nodiscard]] Workload generate_step(const Model& model, const Plan& plan, const Npu& npu,
                                     Time outer_exchange = {});

/// The same step for a trace, which may be played on any network. With local steps it ends with the
/// outer exchange's own collectives, each at one step's share of a round's bytes.
[[nodiscard]] Workload generate_step_for_trace(const Model& model, const Plan& plan,
                                               const Npu& npu);

/// The parameters that are trained: all of the model's, or those of LoRA's adapters.
[[nodiscard]] double trained_parameters(const Model& model, const Plan& plan, const Npu& npu);

/// The outer exchange of a plan with local steps: what its sites do for one fragment of the model,
/// between two local steps.
[[nodiscard]] Workload generate_outer_exchange(const Model& model, const Plan& plan,
                                               const Npu& npu);

}  // namespace astra::workloads
