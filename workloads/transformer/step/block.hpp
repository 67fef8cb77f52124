#pragma once

#include <array>
#include <cstdint>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/roofline.hpp"
#include "workloads/transformer/step/script.hpp"

namespace astra {

/// Counts of weights, by the group that replicates them.
struct Weights {
  double dense = 0;
  double expert = 0;

  [[nodiscard]] double total() const { return dense + expert; }
  /// What one rank keeps of them when each kind is sharded over its replicas.
  [[nodiscard]] double shard(const Plan& plan) const {
    return (dense / plan.replicas()) + (expert / plan.expert_replicas());
  }
  friend Weights operator+(Weights first, Weights second) {
    return {first.dense + second.dense, first.expert + second.expert};
  }
};

enum class BlockKind : std::uint8_t {
  embedding,
  dense_layer,
  expert_layer,
  output,      ///< The last norm, the logits and the loss.
  prediction,  ///< What multi-token prediction needs around its extra layer.
};

/// One rank's share of one part of the model, for one micro-batch.
struct Block {
  Script forward;
  Script backward;  ///< Starts with what is recomputed.
  Weights weights;
  double fp8_weights = 0;       ///< Those of them that also have fp8 copies.
  double saved_bytes = 0;       ///< Activations kept from the forward to the backward pass.
  double recomputed_bytes = 0;  ///< Those that exist only during its backward pass.
  double scratch_bytes = 0;     ///< The gradients around its largest multiply.
};

/// Indexed by `BlockKind`. A kind that the model lacks is empty.
using ModelBlocks = std::array<Block, 5>;

/// The tokens that the busiest rank of an expert group gets, over the mean.
[[nodiscard]] double busiest_expert_load(const Model& model, const Plan& plan);

/// `expert_load` is this rank's tokens over the mean. The blocks refer to the plan.
[[nodiscard]] ModelBlocks build_blocks(const Model& model, const Plan& plan,
                                       const Roofline& roofline, double expert_load);

}  // namespace astra
