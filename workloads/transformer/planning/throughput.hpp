#pragma once

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// From the time of one step to rates.

namespace astra::workloads {

/// How fast a plan trains. The rates for an NPU count only the NPUs that the plan uses.
struct Throughput {
  double tokens_per_second = 0;
  double tokens_per_second_per_npu = 0;
  /// The model's own FLOPs, without activation recomputation.
  double flops_per_second_per_npu = 0;
  double mfu = 0;  ///< That rate over the bf16 peak, whatever the precision.
};

/// `step` is above zero.
[[nodiscard]] Throughput throughput(const Model& model, const Plan& plan, const Npu& npu,
                                    Time step);

}  // namespace astra::workloads
