#pragma once

#include "workloads/transformer/step/step_writer.hpp"

// How a forward and a backward pass of two micro-batches hide each other's all-to-alls, as in
// DualPipe and in Megatron's combined 1F1B.

namespace astra::workloads {

/// Whether the pass waits for an exchange that another micro-batch could compute beside: one of the
/// experts', or an all-to-all.
[[nodiscard]] bool waits_for_all_to_all(const OpSequence& pass);

/// The two take turns, the backward pass first: one computes up to its next such exchange while the
/// other's is in flight. So there is one stream for compute and one for those exchanges.
void play_together(const OpSequence& forward, const OpSequence& backward, StepWriter& out);

/// The pass as if all such waits were hidden. No pair takes less than its two passes do so.
void play_without_waits(const OpSequence& pass, StepWriter& out);

}  // namespace astra::workloads
