#pragma once

#include <cstdint>

#include "workloads/transformer/step/slots.hpp"
#include "workloads/transformer/step/stage_program.hpp"
#include "workloads/transformer/step/step_writer.hpp"

namespace astra::workloads {

/// Writes the sends and receives that carry activations and gradients between a stage and others.
class PipelineTraffic {
 public:
  /// Keeps references to `parts` and `out`.
  PipelineTraffic(const StepParts& parts, std::uint32_t stage, StepWriter& out)
      : parts_{parts}, plan_{parts.plan}, layout_{parts.table.layout}, stage_{stage}, out_{out} {}

  /// Waits for the pass's input, if that comes from another stage.
  void receive(const SlotPass& pass);
  /// Sends the results of the slot's passes that other stages need.
  void send(const PipelineSlot& slot);

 private:
  /// The size of one message. Each rank of a tensor group sends the residual stream, or its share.
  [[nodiscard]] double boundary_bytes() const;
  /// How many stages further round a chunk lies; 0 also if there is no such chunk.
  [[nodiscard]] std::uint32_t stages_to(std::uint32_t chunk) const;
  /// A host that blocks on a send or a receive lets its queue of kernels run dry.
  void wait_for_host();

  const StepParts& parts_;
  const Plan& plan_;
  const ChunkLayout& layout_;
  std::uint32_t stage_;
  StepWriter& out_;
};

}  // namespace astra::workloads
