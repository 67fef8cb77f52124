#pragma once

#include <cstdint>

#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/step/block.hpp"

namespace astra::workloads {

/// How many ranks share one copy of some state: that of the experts, and all the rest.
struct ShardGroup {
  std::uint32_t dense = 1;
  std::uint32_t expert = 1;

  /// The weights whose state one of those ranks holds.
  [[nodiscard]] double share_of(Weights weights) const {
    return (weights.dense / dense) + (weights.expert / expert);
  }
};

/// Whether the optimiser makes an fp32 copy of the gradients that it is to apply.
[[nodiscard]] inline bool copies_gradients(const Plan& plan) {
  return plan.stack.master_gradients && plan.gradient_precision != Precision::fp32;
}

/// What a plan's keys for data parallelism come to. The step and the count of memory read this, and
/// not the ZeRO stage.
struct Sharding {
  explicit Sharding(const Plan& plan);

  // How each kind of state is sharded between uses.
  ShardGroup optimizer;
  ShardGroup gradients;
  ShardGroup weights;

  KeepWeights keeps = KeepWeights::step;  ///< Until when gathered weights stay whole.
  bool scatters;                          ///< Gradients are reduce-scattered, and not all-reduced.
  bool gathers_updates;  ///< Each rank keeps whole weights, and gathers what the others updated.
  /// Each rank keeps a shard of the weights, and gathers the rest for use.
  bool gathers_for_passes;
  bool reduces_each_pass;      ///< Sharded gradients cannot be summed over micro-batches in place.
  bool frees_weights = false;  ///< A rank drops gathered weights again after each bucket.
};

}  // namespace astra::workloads
