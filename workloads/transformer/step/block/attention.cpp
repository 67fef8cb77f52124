#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/transformer/step/block/parts.hpp"

namespace astra::workloads {
namespace {

class AttentionWriter {
 public:
  AttentionWriter(BlockBuilder& layer, Mixer mixer)
      : layer_{layer},
        model_{layer.model},
        plan_{layer.plan},
        mixer_{mixer},
        tokens_{layer.tokens},
        heads_{layer.tensor_share(model_.heads)},
        kv_heads_{layer.tensor_share(model_.kv_head_count())},
        key_{static_cast<double>(model_.key_size())},
        value_{static_cast<double>(model_.value_size())},
        seen_{attended_keys(model_, mixer, plan_.seq_len)} {}

  void write() {
    projections();
    if (model_.qk_norm) {
      layer_.norm(tokens_ * heads_, key_);
      layer_.norm(tokens_ * kv_heads_, key_);
    }
    if (model_.rotary) {
      layer_.elementwise("rotation", kProjections, 0,
                         rotary_cost(plan_, tokens_ * (heads_ + kv_heads_) * key_));
    }
    if (mixer_ == Mixer::sparse) indexer();
    // Unfused attention keeps the probabilities, and with dropout their mask and what is left of
    // them.
    const double per_score = plan_.flash_attention ? 0 : model_.dropout ? 5 : 2;
    BlockOperation& core = layer_.add(kAttentionCore, per_score * heads_ * tokens_ * plan_.seq_len);
    const double width = heads_ * value_;
    if (plan_.context_exchange == ContextExchange::ring) {
      ring(core);
    } else {
      const auto [forward, backward] = core_cost(1);
      const double kv_heads = std::ceil(kv_heads_ / plan_.cp) * plan_.cp;
      trade_context_for_heads(layer_, core, "attention", forward, backward,
                              (heads_ * key_) + (kv_heads * (key_ + value_)), width);
    }
    // Attention's result is kept even if the core is recomputed, unless the software sees that it
    // is made again.
    layer_.add(plan_.stack.trims_recompute ? kAttentionCore : 0,
               tokens_ * width * (layer_.fp8 ? 3 : 2));
    if (model_.gated_attention) {
      layer_.elementwise("attention gate", kActivation, tokens_ * width * layer_.operand_bytes(),
                         activation_cost(plan_, true, tokens_ * width));
    }
    layer_.row_linear({.name = "attention output",
                       .in = width,
                       .outs = {layer_.hidden},
                       .bias = kAttentionOutputBiases});
  }

 private:
  [[nodiscard]] double query_input() const {
    return model_.query_rank > 0 ? model_.query_rank : layer_.hidden;
  }

  void projections() {
    const double queries = heads_ * (key_ + (model_.gated_attention ? value_ : 0));
    const double keys = kv_heads_ * model_.content_size();
    const double values = kv_heads_ * value_;
    if (!model_.latent()) {
      layer_.column_linear({.name = "attention input",
                            .parts = kProjections,
                            .in = layer_.hidden,
                            .outs = {queries, keys, values},
                            .bias = kQkvBiases});
      return;
    }
    const double query_rank = model_.query_rank;
    const double kv_rank = model_.kv_rank;
    layer_.whole_linear({.name = "latents",
                         .in = layer_.hidden,
                         .outs = {query_rank, kv_rank + model_.position_size},
                         .bias = kQkvBiases});
    layer_.norm(layer_.own_tokens, query_rank + kv_rank);
    layer_.column_linear(
        {.name = "queries", .parts = kProjections, .in = query_input(), .outs = {queries}});
    // All heads share the keys' position part, but each gets a copy of it.
    layer_
        .column_linear({.name = "keys and values",
                        .parts = kProjections,
                        .in = kv_rank,
                        .outs = {keys + values}})
        .saved_bytes += 2 * tokens_ * heads_ * model_.position_size;
  }

  /// The indexer scores every earlier key for each of the rank's own tokens, and picks the best.
  /// Its gradient comes only from the keys that it picked.
  void indexer() {
    const double size = model_.index_size;
    const double width = model_.index_heads * size;
    const double own = layer_.own_tokens;
    layer_.whole_linear(
        {.name = "indexer", .parts = kProjections, .in = query_input(), .outs = {width}});
    layer_.whole_linear({.name = "indexer",
                         .parts = kProjections,
                         .in = layer_.hidden,
                         .outs = {size + model_.index_heads}});
    const double scores = own * plan_.seq_len / 2;
    BlockOperation& pick = layer_.add(kAttentionCore, 4 * own * seen_);  // The keys' numbers.
    pick.forward.compute(
        "indexer", layer_.roofline.attention(2 * scores * width, (2 * own * width) + (4 * scores),
                                             plan_.seq_len) +
                       layer_.roofline.stream(4 * (scores + (own * seen_))));
    pick.backward.compute(
        "indexer", layer_.roofline.attention(4 * own * seen_ * width, 4 * own * width, 2 * seen_));
  }

  /// The forward and the backward cost of one of `parts` equal parts of the rank's attention.
  [[nodiscard]] std::pair<Work, Work> core_cost(double parts) const {
    const Roofline& roofline = layer_.roofline;
    const double length = plan_.seq_len / parts;
    if (plan_.flash_attention) {
      // Fused attention skips what the mask hides. The backward pass has five GEMMs to these two.
      const double flops = 2 * heads_ * tokens_ * seen_ * (key_ + value_) / parts;
      const double bytes = 2 * tokens_ * (heads_ + kv_heads_) * (key_ + value_);
      // A kernel's loop over keys is as long as that of full attention over this many tokens.
      const double like = std::min(length, 2 * seen_);
      return {roofline.attention(flops, bytes, like),
              roofline.attention(2.5 * flops, 2 * bytes, like)};
    }
    const double scores = heads_ * tokens_ * length;
    const double count = scores / length / length;
    const auto to_scores = [&](double size) {
      return roofline.gemm({.rows = length, .columns = length, .inner = size, .count = count});
    };
    const auto from_scores = [&](double size) {
      return roofline.gemm({.rows = length, .columns = size, .inner = length, .count = count});
    };
    const Work dropout = model_.dropout ? roofline.stream(5 * scores) : Work{};
    return {to_scores(key_) + roofline.stream(4 * scores) + dropout + from_scores(value_),
            to_scores(value_) + from_scores(value_) + dropout + roofline.stream(6 * scores) +
                (from_scores(key_) * 2)};
  }

  /// Keys and values pass round the ring beside the compute, and on the way back their gradients.
  void ring(BlockOperation& core) const {
    const auto [forward, backward] = core_cost(plan_.cp);
    const double bytes = 2 * tokens_ * kv_heads_ * (key_ + value_);
    const auto go_round = [&](OpSequence& sequence, Work work, double size) {
      for (std::uint32_t hop = 1; hop < plan_.cp; ++hop) {
        sequence.beside({{"send keys and values", Partner::ring_to, size},
                         {"receive keys and values", Partner::ring_from, size}},
                        "attention", work, true);
      }
      sequence.compute("attention", work);
    };
    go_round(core.forward, forward, bytes);
    go_round(core.backward, backward, 2 * bytes);
  }

  BlockBuilder& layer_;
  const Model& model_;
  const Plan& plan_;
  Mixer mixer_;
  double tokens_;
  double heads_;  ///< The heads that the rank has.
  double kv_heads_;
  double key_;  ///< The width of a query and of a key.
  double value_;
  double seen_;  ///< The keys that a query sees, as a mean.
};

}  // namespace

void trade_context_for_heads(BlockBuilder& layer, BlockOperation& core, std::string_view name,
                             Work forward, Work backward, double in_width, double out_width) {
  const auto trade = [&](double width) {
    return CommOp{"context all-to-all", Partner::context_group, 2 * layer.tokens * width,
                  CollectiveKind::all_to_all};
  };
  const CommOp in = trade(in_width);
  const CommOp out = trade(out_width);
  core.forward.fed_by({in}, name, forward, 1);
  core.forward.communicate({out});
  core.backward.fed_by({out}, name, backward, 1);
  core.backward.communicate({in});
  if (layer.plan.cp > 1) core.saved_bytes += out.bytes;  // The result is kept in both layouts.
}

void add_attention(BlockBuilder& layer, Mixer mixer) { AttentionWriter{layer, mixer}.write(); }

}  // namespace astra::workloads
