#pragma once

#include <cstdint>
#include <vector>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/roofline.hpp"
#include "workloads/transformer/step/block/expert_loads.hpp"
#include "workloads/transformer/step/op_sequence.hpp"

namespace astra::workloads {

/// Counts of weights, by the group that replicates them.
struct Weights {
  double dense = 0;
  double expert = 0;

  [[nodiscard]] double total() const { return dense + expert; }
  friend Weights operator+(Weights first, Weights second) {
    return {first.dense + second.dense, first.expert + second.expert};
  }
};

/// One rank's share of one part of the model, for one micro-batch.
struct Block {
  explicit Block(const Plan& plan)
      : forward{plan}, backward{plan}, input_gradient{plan}, weight_gradient{plan} {}

  OpSequence forward;
  OpSequence backward;  ///< The backward pass starts with what is recomputed.
  // The backward pass in two parts, of which the second may run much later.
  OpSequence input_gradient;
  OpSequence weight_gradient;
  Weights weights;
  Weights trained;            ///< The weights that have gradients: all of them, or LoRA's adapters.
  double fp8_weights = 0;     ///< The weights that also have fp8 copies.
  double saved_bytes = 0;     ///< Activations kept from the forward to the backward pass.
  double deferred_bytes = 0;  ///< Activations kept from `input_gradient` to `weight_gradient`.
  double recomputed_bytes = 0;  ///< Activations that exist only during its backward pass.
  double scratch_bytes = 0;     ///< The temporaries of its largest operation.
};

/// A model as a sequence of blocks, each given by the number of its kind. Layers share a kind
/// unless they differ in the model, in whether they are among the plan's `recompute_layers`, or in
/// the loads that its `expert_skew` draws.
struct BlockOrder {
  std::vector<std::uint32_t> before;  ///< The embedding.
  std::vector<std::uint32_t> layers;
  std::vector<std::uint32_t> after;  ///< The output, and any prediction layers with theirs.
  std::uint32_t kind_count = 0;
};

/// A model's blocks in order, with one `Block` for each kind.
struct ModelBlocks : BlockOrder {
  std::vector<Block> kinds;
};

/// The blocks for planning, with each layer as the busiest rank of its expert group has it. They
/// keep a reference to the plan.
[[nodiscard]] ModelBlocks build_blocks(const Model& model, const Plan& plan,
                                       const Roofline& roofline);
/// The blocks of the ranks that run one of `loads.variants()`.
[[nodiscard]] ModelBlocks build_blocks(const Model& model, const Plan& plan,
                                       const Roofline& roofline, ExpertLoads& loads,
                                       std::uint32_t variant);

}  // namespace astra::workloads
