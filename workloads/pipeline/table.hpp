#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/ids.hpp"

// A pipeline's schedule as data: where the chunks of a model lie, and for each stage the list of
// its passes. Models, text workloads and the count of memory all read this.

namespace astra::workloads {

enum class PassKind : std::uint8_t {
  forward,
  backward,         ///< The input gradient and the weight gradient together.
  input_gradient,   ///< The part of a backward pass that the chunk before waits for.
  weight_gradient,  ///< The rest of a backward pass, which only the optimiser waits for.
};

/// One micro-batch through one chunk.
struct PipelinePass {
  PassKind kind = PassKind::forward;
  /// A forward pass that shares a slot with the next pass. They start once both have their inputs,
  /// each computes during the other's all-to-alls, and they send when both are done.
  bool with_next = false;
  std::uint32_t chunk = 0;
  std::uint32_t micro_batch = 0;
  /// The messages that it takes, if its input comes from another stage. Messages arrive in the
  /// order of sending, so a pass that overtakes others takes theirs too, and they take none.
  std::uint32_t receives = 1;
  friend bool operator==(const PipelinePass&, const PipelinePass&) = default;
};

/// Which stage holds each chunk. A mirrored layout has a second copy of the model, which takes half
/// of the micro-batches from the other end; its chunks are numbered after those of the first.
struct ChunkLayout {
  std::uint32_t stages = 1;
  std::uint32_t model_chunks = 1;
  std::vector<std::uint32_t> stage_of;  ///< The stage of each chunk.

  [[nodiscard]] bool mirrored() const { return stage_of.size() > model_chunks; }
  /// A chunk's number within its copy of the model.
  [[nodiscard]] std::uint32_t part_of(std::uint32_t chunk) const { return chunk % model_chunks; }
  /// The chunk whose result the pass needs, and the one that needs its own; or `kNone`.
  [[nodiscard]] std::uint32_t source_of(const PipelinePass& pass) const;
  [[nodiscard]] std::uint32_t target_of(const PipelinePass& pass) const;
  /// The chunks of each stage, in ascending order.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> chunks_by_stage() const;
};

/// Chunk c is on stage c mod `stages`.
[[nodiscard]] ChunkLayout looped_layout(std::uint32_t stages, std::uint32_t chunks_a_stage);
/// The chunks go down the stages, and then back up.
[[nodiscard]] ChunkLayout v_layout(std::uint32_t stages);
[[nodiscard]] ChunkLayout mirrored_layout(std::uint32_t stages);

/// A pipeline schedule: the passes that each stage runs, in order.
struct PipelineTable {
  ChunkLayout layout;
  std::uint32_t micro_batches = 1;  ///< In a mirrored layout, this counts those of both copies.
  std::vector<std::vector<PipelinePass>> passes;  ///< By stage.
  /// The slots after which a full pipeline repeats itself, if that is known.
  std::uint32_t period = 0;
  /// For each stage, how many of its last passes it leaves for the start of the next step; empty if
  /// none does. They are weight gradients, and there they fill the wait for the stage's first
  /// input.
  std::vector<std::uint32_t> carried_over;

  /// The micro-batches that go through a chunk. Each copy of the model numbers its own from 0.
  [[nodiscard]] std::uint32_t micro_batches_of(std::uint32_t chunk) const {
    if (!layout.mirrored()) return micro_batches;
    return (micro_batches + (chunk < layout.model_chunks ? 1 : 0)) / 2;
  }
};

/// "3F0", "3B0", "3I0" or "3W0" for micro-batch 0 in chunk 3, as PyTorch writes it.
[[nodiscard]] std::string describe_pass(const PipelinePass& pass);

struct ScheduleFault {
  std::uint32_t stage = 0;
  std::string problem;
};

/// Verifies a schedule. It has no fault if each micro-batch has each of its passes once, on the
/// chunk's stage, and the stages can go through their lists without a deadlock.
[[nodiscard]] std::optional<ScheduleFault> find_fault(const PipelineTable& table);

/// Sets `receives` in a table that has no fault.
void count_receives(PipelineTable& table);

/// What one micro-batch leaves in a chunk.
struct HeldBytes {
  /// The bytes held from its forward pass until its backward pass or input gradient.
  double saved = 0;
  double deferred = 0;  ///< The bytes held from its input gradient until its weight gradient.
};

/// The most that a stage holds at once. `held` is by a chunk's number within the model.
[[nodiscard]] double peak_held(const PipelineTable& table, std::uint32_t stage,
                               const std::vector<HeldBytes>& held);

}  // namespace astra::workloads
