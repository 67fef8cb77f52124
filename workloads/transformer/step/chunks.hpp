#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/pipeline/table.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/step/block.hpp"

// What each chunk of a model holds.

namespace astra::workloads {

/// The member of a block that a kind of pass runs.
[[nodiscard]] constexpr OpSequence Block::* sequence_of(PassKind kind) {
  return std::array{&Block::forward, &Block::backward, &Block::input_gradient,
                    &Block::weight_gradient}[index_of(kind)];
}

/// Consecutive blocks whose state moves together: their gradients are reduced, their weights
/// gathered and their activations offloaded at once.
struct Bucket {
  std::vector<const Block*> blocks;
  Weights weights;
  Weights trained;
  double fp8_weights = 0;
  double saved_bytes = 0;
  bool offloads = false;  ///< Its activations wait in the host's memory for the backward pass.
};
/// The buckets of one chunk, in the order of the forward pass.
using ModelChunk = std::vector<Bucket>;

/// Whether the stage of the model's last chunk also has a first one, and so holds tied embeddings
/// once.
[[nodiscard]] bool joins_ends(const ChunkLayout& layout);
/// One rank's share of the embedding table.
[[nodiscard]] double embedding_weights(const Model& model, const Plan& plan);

/// Shares the blocks among the chunks, which point into `blocks`. `layers` has each chunk's number
/// of layers.
[[nodiscard]] std::vector<ModelChunk> build_chunks(const Model& model, const Plan& plan,
                                                   const ChunkLayout& layout,
                                                   const ModelBlocks& blocks,
                                                   std::span<const std::uint32_t> layers);

/// The buckets of a stage, in the order of the model, so that both stages of a mirrored pair list
/// the same.
[[nodiscard]] std::vector<const Bucket*> buckets_of_stage(const ChunkLayout& layout,
                                                          std::span<const ModelChunk> chunks,
                                                          std::uint32_t stage);
[[nodiscard]] Weights trained_in(const std::vector<const Bucket*>& buckets);

}  // namespace astra::workloads
