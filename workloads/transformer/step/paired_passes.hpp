#pragma once

#include "workloads/transformer/step/step_writer.hpp"

// How a forward and a backward pass of two micro-batches hide each other's all-to-alls, as in
// DualPipe and in Megatron's combined 1F1B.

namespace astra::workloads {

/// Whether the pass waits for communication that another micro-batch could compute beside: an
/// all-to-all, or any collective of the experts.
[[nodiscard]] bool waits_for_all_to_all(const OpSequence& pass);

/// Writes the two passes in turns, the backward pass first: one computes up to its next such wait
/// while the other's communication is in flight. So there is one stream for compute and one for
/// that communication.
void play_together(const OpSequence& forward, const OpSequence& backward, StepWriter& out);

/// Writes the pass as if all such waits were hidden. No pair of passes takes less time than the two
/// do when written so.
void play_without_waits(const OpSequence& pass, StepWriter& out);

}  // namespace astra::workloads
