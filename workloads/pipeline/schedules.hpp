#pragma once

#include <cstdint>

#include "workloads/pipeline/table.hpp"

// The published pipeline schedules. docs/models/pipeline-schedules.md has each one's source, bubble
// and memory.

namespace astra::workloads {

/// The times of a layer's passes, and the bytes that it holds between them. Only their ratios
/// count.
struct PassCosts {
  double forward = 1;
  double input_gradient = 1;
  double weight_gradient = 1;
  HeldBytes held{1, 1};
};

/// All that a pipeline schedule is made from.
struct PipelineShape {
  std::uint32_t stages = 1;
  std::uint32_t micro_batches = 1;

  // Only 1F1B and GPipe read these.
  std::uint32_t chunks_a_stage = 1;
  std::uint32_t round = 0;  ///< If above 0, it takes the place of `interleaving_round`.
  bool paired = false;      ///< A forward and a backward pass share each slot of a full pipeline.

  PassCosts costs;  ///< Only ZB-1p and ZB-2p read these.
};

/// The micro-batches that go through one chunk of a stage before the next has its turn. A round
/// smaller than the pipeline would stall it, so this is the least number from `stages` up that
/// leaves no such remainder. Megatron calls it `microbatch_group_size_per_vp_stage`.
[[nodiscard]] std::uint32_t interleaving_round(std::uint32_t stages, std::uint32_t micro_batches);

[[nodiscard]] PipelineTable gpipe(const PipelineShape& shape);
/// 1F1B, which is interleaved if a stage has several chunks.
[[nodiscard]] PipelineTable one_forward_one_backward(const PipelineShape& shape);

// Qi et al., "Zero Bubble Pipeline Parallelism".
[[nodiscard]] PipelineTable zero_bubble_1p(const PipelineShape& shape);
[[nodiscard]] PipelineTable zero_bubble_2p(const PipelineShape& shape);
[[nodiscard]] PipelineTable zero_bubble_v(const PipelineShape& shape);

/// DeepSeek's DualPipe. It needs an even number of stages.
[[nodiscard]] PipelineTable dualpipe(const PipelineShape& shape);
/// DualPipeV: one half of DualPipe, folded into a V.
[[nodiscard]] PipelineTable dualpipe_v(const PipelineShape& shape);

}  // namespace astra::workloads
