#pragma once

#include <cstdint>
#include <vector>

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra {

/// What the fullest NPU of a pipeline stage has allocated at its peak.
struct StageMemory {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes activations;
  Bytes workspace;  ///< Gradients of the operation that is running.

  [[nodiscard]] Bytes total() const {
    return weights + gradients + optimizer + activations + workspace;
  }
};

struct MemoryUse {
  std::vector<StageMemory> stages;
  std::uint32_t fullest_stage = 0;

  [[nodiscard]] Bytes peak() const { return stages[fullest_stage].total(); }
};

/// Of a resolved plan. It is cheap enough to call for thousands of plans.
[[nodiscard]] MemoryUse memory_use(const Model& model, const Plan& plan, const Npu& npu);

}  // namespace astra
