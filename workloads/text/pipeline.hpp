#pragma once

#include <cstdint>
#include <vector>

#include "workloads/pipeline/table.hpp"
#include "workloads/text/training_loop.hpp"

// SimAI's rows describe one stage, with each micro-batch written out. This makes a pipeline of
// them.

namespace astra::workloads {

/// A text workload's rows, divided by when they run in a step.
struct PipelineRows {
  LayerRange before;  ///< Rows that run once, first: in AICB's files, the gradient exchange.
  std::vector<LayerRange> micro_batches;
  LayerRange after;  ///< Rows that run once, last: the loss and the optimiser.
  /// Where each of a stage's chunks but the first starts, in rows from the start of a micro-batch.
  std::vector<std::uint32_t> cuts;
};

/// Finds the run of rows whose names repeat once for each micro-batch.
[[nodiscard]] PipelineRows find_micro_batches(const TextFile& file, Warnings& warnings);

/// Cuts the micro-batches into the header's `vpp` chunks, if that number means interleaving.
void find_chunks(const TextFile& file, PipelineRows& rows, Warnings& warnings);

/// The pipeline schedule: 1F1B, which is interleaved if the rows are cut into chunks.
[[nodiscard]] PipelineTable schedule_of(const TextFile& file, const PipelineRows& rows);

/// Writes one training step of a stage. In the stream's builder, a peer's rank is its stage.
void run_stage(const TextFile& file, const PipelineRows& rows, const PipelineTable& table,
               std::uint32_t stage, TrainingLoop& loop, StepStream& stream);

}  // namespace astra::workloads
