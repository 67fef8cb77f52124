#pragma once

#include <cstdint>
#include <vector>

#include "workloads/transformer/step/chunks.hpp"

// A stage's list of passes, with what data parallelism does around each, and without the numbers of
// micro-batches: so that equal slots are written alike, and can form a loop.

namespace astra::workloads {

/// Whether gradients are reduced after a pass.
enum class GradientReduction : std::uint8_t {
  none,
  partial,
  last,  ///< The chunk's last reduction in the step.
};

/// A pass, without the number of its micro-batch.
struct SlotPass {
  std::uint32_t chunk = kNone;  ///< `kNone` if there is no such pass.
  PassKind kind = PassKind::forward;
  std::uint32_t receives = 0;
  bool gathers = false;  ///< Its chunk's weights are not whole when it comes.
  GradientReduction reduction = GradientReduction::none;

  [[nodiscard]] bool runs() const { return chunk != kNone; }
  friend bool operator==(const SlotPass&, const SlotPass&) = default;
};

/// One pass, or a forward pass together with a backward one.
struct PipelineSlot {
  SlotPass forward;
  SlotPass backward;  ///< A whole backward pass, or either half of one.
  friend bool operator==(const PipelineSlot&, const PipelineSlot&) = default;
};

[[nodiscard]] std::vector<PipelineSlot> slots_of(const PipelineTable& table, std::uint32_t stage,
                                                 const Plan& plan);

}  // namespace astra::workloads
