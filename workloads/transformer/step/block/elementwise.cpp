#include "workloads/transformer/step/block/elementwise.hpp"

#include <initializer_list>
#include <numeric>

// A list gives each kernel's bytes for one element, as what it reads plus what it writes. A 16-bit
// value counts 2, an fp32 one 4, and a dropout mask 1. A kernel on one value a token counts 0.

namespace astra::workloads {
namespace {

StreamedKernels streamed(double elements, std::initializer_list<double> bytes_each) {
  return {elements * std::accumulate(bytes_each.begin(), bytes_each.end(), 0.0),
          static_cast<double>(bytes_each.size())};
}

}  // namespace

ElementwiseCost norm_cost(const Plan& plan, double elements) {
  if (plan.fuses(kFusedNorms)) return {streamed(elements, {2 + 2}), streamed(elements, {4 + 2})};
  // Llama's own RMSNorm: y = x.float(); (y * rsqrt(y.pow(2).mean(-1) + eps)).type_as(x) * weight.
  return {// float, pow, mean, add, rsqrt, mul, type_as, mul.
          .forward = streamed(elements, {2 + 4, 4 + 4, 4, 0, 0, 4 + 4, 4 + 2, 2 + 2}),
          // Each mul takes two products and a sum, with a cast between them. Then rsqrt takes three
          // kernels, mean one and pow three, and the two paths to y are added and cast.
          .backward = streamed(elements, {2 + 2, 4 + 2, 2, 2 + 4, 4 + 4, 8 + 4, 4, 0, 0, 0, 4,
                                          4 + 4, 4 + 4, 8 + 4, 8 + 4, 4 + 2}),
          // It keeps y in place of x, and the normalised values for the weight's gradient.
          .saved_bytes = (4 - 2 + 2) * elements,
          .scratch_bytes = 4 * 4 * elements};
}

ElementwiseCost residual_cost(const Model& model, double elements) {
  const double mask = model.dropout ? 1 : 0;
  return {.forward = streamed(elements, {4 + 2 + mask}),
          .backward = streamed(elements, {4 + 2 + (5 * mask)}),
          .saved_bytes = mask * elements};
}

ElementwiseCost activation_cost(const Plan& plan, bool gated, double elements) {
  // Without a gate it is one kernel in any case.
  if (!gated) return {streamed(elements, {2 + 2}), streamed(elements, {4 + 2})};
  if (plan.fuses(kFusedActivation)) {
    return {streamed(elements, {4 + 2}), streamed(elements, {6 + 4})};
  }
  // silu(a) * b. Backward: two products, silu's gradient, and a copy that joins the two halves.
  return {.forward = streamed(elements, {2 + 2, 4 + 2}),
          .backward = streamed(elements, {4 + 2, 4 + 2, 4 + 2, 4 + 4}),
          .saved_bytes = 2 * elements,
          .scratch_bytes = (2 + 4 + 4) * elements};
}

ElementwiseCost rotary_cost(const Plan& plan, double elements) {
  if (plan.fuses(kFusedRotary)) return {streamed(elements, {2 + 2}), streamed(elements, {2 + 2})};
  // x * cos + cat(-second half, first half) * sin. Backward, each half's gradient is copied into a
  // tensor of zeros, and the three paths to x are added.
  ElementwiseCost cost{streamed(elements, {2 + 2, 1 + 1, 2 + 2, 2 + 2, 4 + 2}),
                       streamed(elements, {2 + 2, 2 + 2, 1 + 1, 2, 1 + 1, 2, 1 + 1, 4 + 2, 4 + 2})};
  // Queries and keys have kernels of their own.
  cost.forward.launches *= 2;
  cost.backward.launches *= 2;
  return cost;
}

bool gathers_logits(const Plan& plan) {
  return !plan.fuses(kFusedLoss) && !plan.stack.parallel_loss;
}

ElementwiseCost loss_cost(const Plan& plan, double logits) {
  // XLA keeps only the 16-bit logits, and works out the probabilities again from them.
  if (plan.fuses(kFusedLoss) && plan.stack.framework == Framework::maxtext) {
    return {.forward = streamed(logits, {16}),
            .backward = streamed(logits, {6}),
            .saved_bytes = 2 * logits};
  }
  // Megatron's loss works in place on one fp32 copy, and keeps that as the probabilities.
  if (plan.fuses(kFusedLoss))
    return {.forward = streamed(logits, {16}),
            .backward = streamed(logits, {6}),
            .saved_bytes = 4 * logits};
  // cross_entropy(logits.float(), targets): a cast, log_softmax and nll_loss. Backward: a tensor of
  // zeros, the targets' gradients in it, log_softmax's gradient and a cast.
  ElementwiseCost cost{.forward = streamed(logits, {2 + 4, 4 + 4, 0}),
                       .backward = streamed(logits, {4, 0, 8 + 4, 4 + 2}),
                       .saved_bytes = (2 + 4) * logits,  // The model's output, and the logarithms.
                       .scratch_bytes = (4 + 4 + 2) * logits};
  if (gathers_logits(plan) && plan.tp > 1) {  // The ranks' parts are copied side by side.
    cost.forward.bytes += (2 + 2) * logits;
    ++cost.forward.launches;
  }
  return cost;
}

}  // namespace astra::workloads
