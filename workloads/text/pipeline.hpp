#pragma once

#include <cstdint>
#include <vector>

#include "workloads/text/training_loop.hpp"

// SimAI's rows describe one stage, with each micro-batch written out. This makes a pipeline of
// them.

namespace astra {

struct PipelineRows {
  LayerRange before;  ///< Once a step: in AICB's files, the exchange of gradients.
  std::vector<LayerRange> micro_batches;
  LayerRange after;  ///< Once a step: the loss and the optimizer.
};

/// Finds the run of rows whose names repeat once for each micro-batch.
[[nodiscard]] PipelineRows find_micro_batches(const TextFile& file, Warnings& warnings);

/// One training step of a stage, in the order one forward, one backward. In the stream's builder, a
/// peer's rank is its stage.
void run_stage(const TextFile& file, const PipelineRows& rows, std::uint32_t stage,
               TrainingLoop& loop, StepStream& stream);

}  // namespace astra
