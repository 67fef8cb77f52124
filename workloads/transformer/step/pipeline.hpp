#pragma once

#include <cstdint>
#include <vector>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/step/block.hpp"

// What each stage of a pipeline holds, and in which order it runs it. Chunk c of the model is
// chunk c / pp of stage c % pp.

namespace astra {

/// For each chunk of the model, or nothing if the plan leaves a chunk without work. Where layers
/// do not divide, the last chunk gets one fewer, as it has the loss; then the first, second, ...
[[nodiscard]] std::vector<std::uint32_t> layers_by_chunk(const Model& model, const Plan& plan);

/// Consecutive blocks whose gradients are reduced, and whose weights are gathered, together.
struct Bucket {
  std::vector<const Block*> blocks;
  Weights weights;
};
using ModelChunk = std::vector<Bucket>;
using PipelineStage = std::vector<ModelChunk>;

/// They point into `blocks`.
[[nodiscard]] std::vector<PipelineStage> build_stages(const Model& model, const Plan& plan,
                                                      const ModelBlocks& blocks);

/// One micro-batch through one chunk of a stage.
struct PipelinePass {
  bool backward = false;
  std::uint32_t chunk = 0;
  std::uint32_t micro_batch = 0;
};

/// A stage's passes: some forward ones to fill the pipeline, then one of each in turn, then the
/// backward ones that are left.
class PassOrder {
 public:
  PassOrder(const Plan& plan, std::uint32_t stage);

  [[nodiscard]] std::uint32_t size() const { return 2 * forwards_; }
  [[nodiscard]] PipelinePass operator[](std::uint32_t index) const;
  /// After this many passes, what the stage has in flight only repeats or shrinks.
  [[nodiscard]] std::uint32_t settled_after() const;

 private:
  [[nodiscard]] PipelinePass nth(bool backward, std::uint32_t index) const;

  std::uint32_t chunks_;
  std::uint32_t forwards_;
  // Micro-batches go through the chunks in rounds. A round smaller than the pipeline would stall
  // it, so the remainder is spread over the first rounds.
  std::uint32_t round_;        ///< Micro-batches in a short round.
  std::uint32_t long_rounds_;  ///< These have one more.
  std::uint32_t warm_up_;
};

}  // namespace astra
