#pragma once

#include "workloads/npu.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra::workloads {

/// The seconds for which a device waits for its host, apart from the launches of kernels.
struct HostCosts {
  HostCosts(const Plan& plan, const Npu& npu)
      : slot{plan.pp > 1 ? to_seconds(plan.stack.slot_overhead) * npu.efficiency.launch_scale : 0},
        exchange{to_seconds(plan.stack.exchange_overhead) * npu.efficiency.launch_scale},
        step{to_seconds(plan.stack.step_overhead) * npu.efficiency.overhead_scale} {}

  double slot;  ///< For each slot of a pipeline's schedule.
  /// For each communication op that the host must see through before it launches what follows.
  double exchange;
  double step;  ///< Once a step.
};

}  // namespace astra::workloads
