#include <cmath>

#include "workloads/transformer/step/block/parts.hpp"

namespace astra::workloads {
namespace {

/// Fewer copies of a token than this are rounding error, as when each token picks a single expert.
constexpr double kNoCopies = 1e-9;
/// The share of a dispatch that arrives before forwarding begins. It is assumed.
constexpr double kFirstChunk = 1.0 / 6;
/// DeepSeek-V3 sends one fp32 scale with each 128 values.
constexpr double kScaledFp8Bytes = 1 + (4.0 / 128);

/// The copies of a token that cross the expert group, and that are passed on within a node.
struct TokenCopies {
  double sent = 0;
  double forwarded = 0;
};

/// Where copies are merged, a token crosses once to each node that has any of its experts, and is
/// passed on there to the other ranks that have some. In a single node it goes straight to each.
TokenCopies token_copies(const Model& model, const Plan& plan) {
  if (plan.expert_dispatch == ExpertDispatch::per_expert) return {1.0 * model.experts_per_token};
  const double node = plan.expert_node_size();
  const double ranks = places_reached(model, plan.ep);
  if (node == plan.ep || node == 1) return {ranks};
  const double nodes = places_reached(model, plan.ep / node);
  // Every forwarded copy leaves its rank, where an all-to-all's size includes a share that stays.
  const double forwarded = (ranks - nodes) * node / (node - 1);
  return {nodes, forwarded > kNoCopies ? forwarded : 0};
}

/// The all-to-all between tokens and their experts. Without forwarding, it is all `trade`.
struct TokenTrip {
  CommOp first;  ///< The first chunk, before which there is nothing to forward.
  CommOp relay;
  CommOp trade;
};

/// `copy` is the size of one copy of each of a rank's tokens.
TokenTrip token_trip(TokenCopies copies, double copy, const RoutedTraffic& across,
                     const RoutedTraffic& within) {
  const double first = copies.forwarded > 0 ? kFirstChunk : 0;
  const auto part = [&](double share) {
    return CommOp{.name = "expert all-to-all",
                  .partner = Partner::expert_group,
                  .bytes = share * copies.sent * (copy * across.load),
                  .collective = CollectiveKind::all_to_all,
                  .splits = across.splits};
  };
  return {part(first),
          {.name = "expert forwarding",
           .partner = Partner::expert_node_group,
           .bytes = copies.forwarded * (copy * within.load),
           .collective = CollectiveKind::all_to_all,
           .with_next = true,
           .splits = within.splits},
          part(1 - first)};
}

void add_routed_experts(BlockBuilder& layer, const ExpertShare& share) {
  const Model& model = layer.model;
  const Plan& plan = layer.plan;
  const Roofline& roofline = layer.roofline;
  const double size = model.routed_size();
  const double sent = layer.own_tokens * model.experts_per_token;
  const double rows = sent * share.load * plan.etp;
  const double count = 1.0 * model.experts / plan.ep;
  const double width = std::ceil(1.0 * model.expert_width() / plan.etp);
  const LinearCost up = layer.linear(
      &Weights::expert,
      {.in = size, .outs = {model.gated ? width : 0, width}, .bias = kFeedForwardBiases},
      rows / count, count);
  const LinearCost down =
      layer.linear(&Weights::expert, {.in = width, .outs = {size}, .bias = kFeedForwardBiases},
                   rows / count, count);
  layer.block.deferred_bytes += rows * (size + up.out + width + size) * layer.operand_bytes();

  // Tokens and their gradients may go out in fp8. What is summed on return needs 16 bits.
  const bool sends_fp8 = plan.dispatch_precision == Precision::fp8 && plan.ep > 1;
  const TokenCopies copies = token_copies(model, plan);
  const double values = layer.own_tokens * size;
  const TokenTrip there = token_trip(copies, values * (sends_fp8 ? kScaledFp8Bytes : 2),
                                     share.dispatch, share.node_dispatch);
  const TokenTrip back = token_trip(copies, 2 * values, share.combine, share.node_combine);
  const CommOp spread{"expert all-gather", Partner::expert_tensor_group, 2 * rows * size,
                      CollectiveKind::all_gather};
  const CommOp merge{"expert reduce-scatter", Partner::expert_tensor_group, spread.bytes,
                     CollectiveKind::reduce_scatter};
  const std::uint32_t pieces = plan.overlap_experts ? plan.ep * plan.etp : 1;
  // Tokens are copied into the order of ranks, and on arrival into the order of experts.
  const Work sort = roofline.stream(2 * (layer.own_tokens + sent) * size) +
                    (count > 1 ? roofline.stream(4 * rows * size) : Work{});

  const auto dispatch = [&](OpSequence& sequence, Work gemms) {
    sequence.compute("routing", roofline.routing() + sort);
    if (sends_fp8) sequence.compute("fp8 cast", roofline.stream((2 + kScaledFp8Bytes) * values));
    layer.cast(sequence, rows * size, count);
    sequence.fed_by({there.first, there.relay, there.trade, spread}, "experts", gemms, pieces);
  };
  const auto combine = [&](OpSequence& sequence, double cast_width, Work gemms) {
    layer.cast(sequence, rows * cast_width, count);
    sequence.feeding({merge, back.relay, back.trade, back.first}, "experts", gemms, pieces);
    sequence.compute("routing", sort);
  };

  const double results = rows * 2 * up.out;
  BlockOperation& in = layer.add(kFeedForward, (rows * size * layer.operand_bytes()) + results);
  dispatch(in.forward, up.forward);
  combine(in.backward, up.out, up.input_gradient + up.weight_gradient);
  combine(in.input_gradient, up.out, up.input_gradient);
  in.weight_gradient.compute("experts", up.weight_gradient);
  in.alternate.compute("experts", up.forward * up.alternate_share);
  if (results > 0) in.alternate_share = up.alternate_share * results / in.saved_bytes;

  add_activation(layer, rows, width);

  BlockOperation& out = layer.add(kFeedForward, 0);
  combine(out.forward, width, down.forward);
  dispatch(out.backward, down.input_gradient + down.weight_gradient);
  dispatch(out.input_gradient, down.input_gradient);
  out.weight_gradient.compute("experts", down.weight_gradient);
  out.alternate.compute("experts", down.forward * down.alternate_share);
}

}  // namespace

void add_experts(BlockBuilder& layer, const ExpertShare& share) {
  const Model& model = layer.model;
  const double narrow = model.expert_hidden;
  layer.whole_linear({.name = "router", .in = layer.hidden, .outs = {1.0 * model.experts}});
  if (narrow > 0)
    layer.whole_linear(
        {.name = "expert latents", .parts = kFeedForward, .in = layer.hidden, .outs = {narrow}});
  add_routed_experts(layer, share);
  if (narrow > 0) {
    // This GEMM keeps its input, which is the experts' sum, and adds its result to the residual
    // stream.
    layer
        .whole_linear(
            {.name = "expert latents", .parts = kFeedForward, .in = narrow, .outs = {layer.hidden}})
        .saved_bytes = 2 * layer.own_tokens * narrow;
  }
  if (model.shared_experts > 0) add_feed_forward(layer, "shared experts", model.shared_width());
}

}  // namespace astra::workloads
