#pragma once

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// What a layer's element-wise operations move, launch and keep, fused or as eager PyTorch runs
// them.

namespace astra::workloads {

/// Kernels that only memory limits.
struct StreamedKernels {
  double bytes = 0;  ///< The bytes that all of them together read and write.
  double launches = 1;
};

struct ElementwiseCost {
  StreamedKernels forward;
  StreamedKernels backward;
  /// The bytes kept for the backward pass, apart from its input and its result.
  double saved_bytes = 0;
  double scratch_bytes = 0;  ///< Temporaries, at their peak.
};

[[nodiscard]] ElementwiseCost norm_cost(const Plan& plan, double elements);
[[nodiscard]] ElementwiseCost residual_cost(const Model& model, double elements);
/// `elements` are those of the result. With a gate, the input has twice as many.
[[nodiscard]] ElementwiseCost activation_cost(const Plan& plan, bool gated, double elements);
/// `elements` are those of the queries and the keys.
[[nodiscard]] ElementwiseCost rotary_cost(const Plan& plan, double elements);

/// Whether each rank of a tensor group gathers all the logits, and works out the whole loss.
[[nodiscard]] bool gathers_logits(const Plan& plan);
/// `logits` are those that the rank works out the loss of.
[[nodiscard]] ElementwiseCost loss_cost(const Plan& plan, double logits);

}  // namespace astra::workloads
