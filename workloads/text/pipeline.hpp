#pragma once

#include <cstdint>
#include <vector>

#include "workloads/pipeline/table.hpp"
#include "workloads/text/training_loop.hpp"

// SimAI's rows describe one stage, with each micro-batch written out. This makes a pipeline of
// them.

namespace astra::workloads {

struct PipelineRows {
  LayerRange before;  ///< Once a step: in AICB's files, the exchange of gradients.
  std::vector<LayerRange> micro_batches;
  LayerRange after;  ///< Once a step: the loss and the optimizer.
  /// Where each of a stage's chunks but the first starts, in rows from the start of a micro-batch.
  std::vector<std::uint32_t> cuts;
};

/// Finds the run of rows whose names repeat once for each micro-batch.
[[nodiscard]] PipelineRows find_micro_batches(const TextFile& file, Warnings& warnings);

/// Cuts the micro-batches into the header's `vpp` chunks, if that number means interleaving.
void find_chunks(const TextFile& file, PipelineRows& rows, Warnings& warnings);

/// 1F1B, interleaved if the rows are cut.
[[nodiscard]] PipelineTable schedule_of(const TextFile& file, const PipelineRows& rows);

/// One training step of a stage. In the stream's builder, a peer's rank is its stage.
void run_stage(const TextFile& file, const PipelineRows& rows, const PipelineTable& table,
               std::uint32_t stage, TrainingLoop& loop, StepStream& stream);

}  // namespace astra::workloads
