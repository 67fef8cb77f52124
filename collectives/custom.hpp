#pragma once

#include "collectives/step_graph.hpp"
#include "workloads/workload.hpp"

namespace astra::collectives {

/// Turns one of ASTRA-sim's custom collectives into a graph of steps. Its traces give the sizes of
/// its messages, but not that of the collective that they were written for. That is worked out from
/// who sends what to whom, so that a call of that size sends the bytes as written, and any other in
/// proportion.
[[nodiscard]] StepGraph custom_steps(const workloads::Workload& custom, CollectiveKind kind);

}  // namespace astra::collectives
