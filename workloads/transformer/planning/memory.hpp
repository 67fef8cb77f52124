#pragma once

#include <cstdint>
#include <vector>

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/step/block.hpp"

namespace astra::workloads {

/// What the fullest NPU of a pipeline stage has allocated at its peak.
struct StageMemory {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes activations;
  Bytes workspace;  ///< Temporaries of the operation that is running, or of the optimiser.
  Bytes host;       ///< What the NPU keeps in the host's memory, which is no part of the total.

  [[nodiscard]] Bytes total() const {
    return weights + gradients + optimizer + activations + workspace;
  }
};

/// The memory that a plan needs, stage by stage.
struct MemoryUse {
  std::vector<StageMemory> stages;
  std::uint32_t fullest_stage = 0;
  Bytes required;  ///< The peak, with the runtime, communication buffers and fragmentation.
  Bytes host;      ///< The most that an NPU keeps in its host's memory.
  std::vector<std::uint32_t> layers;  ///< The layers of each chunk of the model.

  [[nodiscard]] Bytes peak() const { return stages[fullest_stage].total(); }
  // Any plan fits in a memory whose size is unknown.
  [[nodiscard]] bool fits_host(const Npu& npu) const {
    return npu.host_memory == Bytes{} || host <= npu.host_memory;
  }
  /// Whether the plan needs so nearly what the NPU has that a real run could go either way.
  [[nodiscard]] bool is_near_edge(const Npu& npu) const;
  [[nodiscard]] bool fits(const Npu& npu) const {
    return (npu.memory == Bytes{} || required <= npu.memory) && fits_host(npu);
  }
};

/// The memory that an NPU must have for a resolved plan whose tensors reach `peak`. Of those
/// tensors, `transient` bytes are made and freed within a step, and so fragment the memory.
[[nodiscard]] Bytes required_memory(const Model& model, const Plan& plan, Bytes peak,
                                    Bytes transient = {});

/// The memory of a resolved plan. It is cheap enough to call for thousands of plans.
[[nodiscard]] MemoryUse memory_use(const Model& model, const Plan& plan, const Npu& npu);
/// The same from the plan's blocks, at the busiest experts' load.
[[nodiscard]] MemoryUse memory_use(const Model& model, const Plan& plan, const ModelBlocks& blocks);

/// A lower bound on the peak, whatever the schedule and the split of the layers: that of the mean
/// stage with one micro-batch in flight.
[[nodiscard]] Bytes least_peak(const Model& model, const Plan& plan, const ModelBlocks& blocks);

}  // namespace astra::workloads
