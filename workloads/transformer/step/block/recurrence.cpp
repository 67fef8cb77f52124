// Mamba and linear attention. Both project a token to values, a gate, keys and queries, pass some
// of those through a short convolution, and scan the sequence with a state for each head.

#include "workloads/transformer/step/block/parts.hpp"

namespace astra::workloads {
namespace {

/// How a kind of layer scans, for one token on one rank.
struct StateScan {
  double flops = 0;
  /// The bytes moved to pass states from one chunk of the sequence to the next.
  double state_bytes = 0;
  double span = 0;  ///< The length of a kernel's inner loop, which limits its rate.
  double kernels = 1;
};

/// Mamba-2 and Gated DeltaNet scan in chunks. Within one they multiply as attention does, and each
/// chunk leaves a state that the next reads.
StateScan chunked_scan(const Model& model, Mixer mixer, double heads, double groups) {
  const double key = model.state_size;
  const double value = model.state_head_size;
  const double state = heads * key * value;
  if (mixer == Mixer::linear) {
    // Five GEMMs lie within a chunk and three use the state, which is written and read once.
    constexpr double kChunk = 64;
    return {.flops = (2 * kChunk * heads * ((3 * key) + (2 * value))) + (6 * state),
            .state_bytes = 2 * 2 * state / kChunk,
            .span = kChunk,
            .kernels = 6};
  }
  // Two GEMMs lie within a chunk and two use the state, which is written and read twice in fp32.
  constexpr double kChunk = 128;
  return {.flops = (2 * kChunk * ((groups * key) + (heads * value))) + (4 * state),
          .state_bytes = 4 * 4 * state / kChunk,
          .span = kChunk,
          .kernels = 5};
}

/// The first Mamba takes token by token, with a decay, an update and a read for each element.
StateScan selective_scan(const Model& model, double channels) {
  return {.flops = 6 * channels * model.state_size, .span = 1.0 * model.state_size};
}

void add_convolution(BlockBuilder& layer, double channels) {
  if (layer.model.convolution == 0) return;
  const double elements = layer.tokens * channels;
  layer.add_weights(channels * layer.model.convolution);
  layer.elementwise("convolution", kProjections, 2 * elements,
                    activation_cost(layer.plan, false, elements));
}

}  // namespace

void add_recurrence(BlockBuilder& layer, Mixer mixer) {
  const Model& model = layer.model;
  const double heads = layer.tensor_share(model.state_heads);
  const double groups = layer.tensor_share(model.state_groups);
  const double inner = heads * model.state_head_size;
  const double keys_and_queries = 2 * groups * model.state_size;
  const double rank = model.step_rank;
  const bool is_first_mamba = mixer != Mixer::linear && rank > 0;
  if (is_first_mamba) {
    // Its keys, queries and time steps come from the values, so the ranks sum their parts.
    layer.column_linear(
        {.name = "state input", .parts = kProjections, .in = layer.hidden, .outs = {2 * inner}});
    add_convolution(layer, inner);
    layer.row_linear({.name = "state rates",
                      .parts = kProjections,
                      .in = inner,
                      .outs = {rank + keys_and_queries}});
    layer.column_linear(
        {.name = "state rates", .parts = kProjections, .in = rank, .outs = {inner}});
    layer.add_weights(inner * model.state_size);
  } else {
    // Kimi's gate and decay pass through a low rank. Others have a whole gate, and a decay a head.
    const double gates = rank > 0 ? 0 : inner + heads;
    const double strengths = mixer == Mixer::linear ? heads : 0;
    layer.column_linear({.name = "state input",
                         .parts = kProjections,
                         .in = layer.hidden,
                         .outs = {inner + keys_and_queries + gates + strengths}});
    if (rank > 0) {
      layer.whole_linear(
          {.name = "state rates", .parts = kProjections, .in = layer.hidden, .outs = {2 * rank}});
      layer.column_linear(
          {.name = "state rates", .parts = kProjections, .in = rank, .outs = {2 * inner}});
    }
    add_convolution(layer, inner + keys_and_queries);
  }

  const StateScan scan =
      is_first_mamba ? selective_scan(model, inner) : chunked_scan(model, mixer, heads, groups);
  const double bytes = (2 * ((2 * inner) + keys_and_queries)) + scan.state_bytes;
  const auto pass = [&](double arithmetic, double traffic) {
    const double each = layer.tokens / scan.kernels / traffic;
    return layer.roofline.attention(arithmetic * scan.flops * each, traffic * bytes * each,
                                    scan.span) *
           (scan.kernels * traffic);
  };
  // The backward pass works out the states again, as FlashAttention does its scores.
  trade_context_for_heads(layer, layer.add(kAttentionCore, 0), "scan", pass(1, 1), pass(2.5, 2),
                          inner + keys_and_queries, inner);
  const double elements = layer.tokens * inner;
  layer.add(0, 2 * elements);
  layer.elementwise("state gate", kActivation, elements * layer.operand_bytes(),
                    activation_cost(layer.plan, true, elements));
  layer.row_linear({.name = "state output", .in = inner, .outs = {layer.hidden}});
}

}  // namespace astra::workloads
