#include "workloads/transformer/step/block.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

namespace astra {
namespace {

/// Of a token. Any fewer are rounding, as when each token picks a single expert.
constexpr double kNoCopies = 1e-9;
/// The share of a dispatch that arrives before forwarding begins. It is assumed.
constexpr double kFirstChunk = 1.0 / 6;

/// Lists a block's operations in forward order, each with its backward pass.
///
/// An element-wise kernel is priced by the bytes that it reads and writes for each element: a
/// 16-bit value counts 2, and a dropout mask 1.
class BlockBuilder {
 public:
  BlockBuilder(const Model& model, const Plan& plan, const Roofline& roofline, double expert_load)
      : model_{model},
        plan_{plan},
        roofline_{roofline},
        expert_load_{expert_load},
        hidden_{static_cast<double>(model.hidden)},
        tokens_{static_cast<double>(plan.micro_batch) * plan.seq_len / plan.cp},
        own_tokens_{plan.sequence_parallel ? tokens_ / plan.tp : tokens_},
        heads_{tensor_share(model.heads)},
        kv_heads_{tensor_share(model.kv_head_count())},
        block_{Script{plan}, Script{plan}} {}

  Block build(BlockKind kind) && {
    const bool is_layer = kind == BlockKind::dense_layer || kind == BlockKind::expert_layer;
    fp8_ = is_layer && plan_.precision == Precision::fp8;
    if (kind == BlockKind::embedding) {
      embedding();
    } else if (is_layer) {
      layer(kind == BlockKind::expert_layer);
    } else {
      output(kind == BlockKind::prediction);
    }
    for (const Operation& operation : operations_) {
      block_.forward.append(operation.forward);
      const bool repeated = is_layer && is_recomputed(operation.parts);
      if (repeated) block_.backward.append(operation.forward);
      (repeated ? block_.recomputed_bytes : block_.saved_bytes) += operation.saved_bytes;
    }
    for (const Operation& operation : std::views::reverse(operations_)) {
      block_.backward.append(operation.backward);
    }
    add_software_costs(block_.forward);
    add_software_costs(block_.backward);
    return std::move(block_);
  }

 private:
  struct Operation {
    LayerParts parts;
    double saved_bytes;  ///< Of its results, those that some backward pass reads.
    Script forward;
    Script backward;
  };

  /// The three multiplies of a weight matrix.
  struct Linear {
    Work forward;
    Work input_gradient;
    Work weight_gradient;
  };

  /// The host runs ahead of the device within a pass, so they are compared over all of it.
  void add_software_costs(Script& pass) const {
    Work kernels;
    double exchanged = 0;
    for (const Script::Action& action : pass.actions()) {
      kernels = kernels + action.work;
      if (action.kind != Script::Action::Kind::start) continue;
      const Exchange& exchange = action.exchange;
      if (exchange.with_next) {
        // Forwarding keeps no share back, and is one kernel with both parts of its all-to-all.
        --kernels.launches;
        exchanged += exchange.bytes * (1 - (1.0 / member_count(exchange.partner, plan_)));
        continue;
      }
      ++kernels.launches;
      exchanged += exchange.bytes;
    }
    const Work staging = roofline_.staging(exchanged);
    pass.compute("staging", staging);
    pass.compute("launches", roofline_.wait_for_host(kernels + staging));
  }

  [[nodiscard]] bool is_recomputed(LayerParts parts) const {
    return plan_.recompute == Recompute::full ||
           (plan_.recompute == Recompute::selective && (parts & plan_.selective_parts) != 0);
  }

  /// Rounds up: a vocabulary is padded, and with fewer KV heads than ranks each holds a copy.
  [[nodiscard]] double tensor_share(double count) const { return std::ceil(count / plan_.tp); }
  /// Of an element that a weight multiplies, as it is gathered and saved.
  [[nodiscard]] double operand_bytes() const { return fp8_ ? 1 : 2; }
  [[nodiscard]] std::uint32_t tensor_pieces() const {
    return plan_.overlap_tensor == TensorOverlap::full ? plan_.tp : 1;
  }
  /// The width of a feed-forward layer's first result.
  [[nodiscard]] double with_gate(double width) const { return model_.gated ? 2 * width : width; }

  static Exchange gather(double bytes) {
    return {"tensor all-gather", Partner::tensor_group, bytes, CollectiveKind::all_gather};
  }
  /// Sums the ranks' partial results.
  [[nodiscard]] Exchange sum(double bytes) const {
    if (!plan_.sequence_parallel) {
      return {"tensor all-reduce", Partner::tensor_group, bytes, CollectiveKind::all_reduce};
    }
    return {"tensor reduce-scatter", Partner::tensor_group, bytes, CollectiveKind::reduce_scatter};
  }

  Operation& add(LayerParts parts, double saved_bytes) {
    operations_.push_back({parts, saved_bytes, Script{plan_}, Script{plan_}});
    return operations_.back();
  }

  void elementwise(std::string_view name, LayerParts parts, double saved_bytes,
                   double forward_bytes, double backward_bytes) {
    Operation& operation = add(parts, saved_bytes);
    operation.forward.compute(name, roofline_.stream(forward_bytes));
    operation.backward.compute(name, roofline_.stream(backward_bytes));
  }

  /// `count` matrices of `in` x `out`, each for `rows` tokens. Adds them to `weights`.
  Linear linear(double& weights, double rows, double in, double out, double count = 1) {
    weights += count * in * out;
    block_.scratch_bytes =
        std::max(block_.scratch_bytes, 2 * ((count * rows * (in + out)) + (in * out)));
    // A weight's gradient is added to the sum over micro-batches, which is read and written.
    Linear result{roofline_.multiply({rows, out, in, count, fp8_}),
                  roofline_.multiply({rows, in, out, count, fp8_}),
                  roofline_.multiply({in, out, rows, count, fp8_, 2 * plan_.gradient_bytes()})};
    // Experts' multiplies run side by side, but each is a call of its own.
    for (Work* work : {&result.forward, &result.input_gradient, &result.weight_gradient}) {
      work->launches = count;
    }
    if (fp8_) block_.fp8_weights += count * in * out;
    return result;
  }

  /// In fp8, a multiply's input and its result's gradient are first cast, plain and transposed.
  /// Each of `tensors` has its own scale, and so its own launch.
  void cast(Script& script, double elements, double tensors = 1) const {
    if (!fp8_) return;
    Work work = roofline_.stream(4 * elements);
    work.launches = tensors;
    script.compute("fp8 cast", work);
  }

  /// Every rank holds the matrix, and multiplies its own tokens.
  void whole_linear(std::string_view name, double in, double out) {
    const Linear cost = linear(block_.weights.dense, own_tokens_, in, out);
    Operation& operation = add(0, 2 * own_tokens_ * out);
    operation.forward.compute(name, cost.forward);
    operation.backward.compute(name, cost.input_gradient + cost.weight_gradient);
  }

  /// Each rank holds `out` columns. Only its own tokens' input is saved, so the backward pass
  /// gathers it again.
  Operation& column_linear(std::string_view name, LayerParts parts, double in, double out) {
    const Linear cost = linear(block_.weights.dense, tokens_, in, out);
    const bool overlap = plan_.overlap_tensor != TensorOverlap::none;
    const Exchange input = gather(tokens_ * in * operand_bytes());
    Operation& operation = add(parts, 2 * tokens_ * out);
    cast(operation.forward, own_tokens_ * in);
    cast(operation.backward, tokens_ * out);
    if (plan_.sequence_parallel) {
      operation.forward.fed_by({input}, name, cost.forward, tensor_pieces());
      operation.backward.beside({input}, name, cost.input_gradient, overlap);
    } else {
      operation.forward.compute(name, cost.forward);
      operation.backward.compute(name, cost.input_gradient);
    }
    operation.backward.beside({sum(2 * tokens_ * in)}, name, cost.weight_gradient, overlap);
    return operation;
  }

  /// Each rank holds `in` rows, and the results are summed into the residual stream.
  void row_linear(std::string_view name, LayerParts parts, double in) {
    const Linear cost = linear(block_.weights.dense, tokens_, in, hidden_);
    const Exchange result = sum(2 * tokens_ * hidden_);
    Operation& operation = add(parts, 0);
    cast(operation.forward, tokens_ * in);
    cast(operation.backward, own_tokens_ * hidden_);
    if (plan_.sequence_parallel) {
      operation.forward.feeding({result}, name, cost.forward, tensor_pieces());
      operation.backward.fed_by({gather(tokens_ * hidden_ * operand_bytes())}, name,
                                cost.input_gradient, tensor_pieces());
    } else {
      operation.forward.feeding({result}, name, cost.forward, 1);
      operation.backward.compute(name, cost.input_gradient);
    }
    operation.backward.compute(name, cost.weight_gradient);
  }

  void norm(double width) {
    const double elements = own_tokens_ * width;
    elementwise("norm", kNorms, elements * operand_bytes(), 4 * elements, 6 * elements);
  }

  void residual_norm() {
    block_.weights.dense += hidden_;
    norm(hidden_);
  }

  /// `saved_bytes` is of the sum, which the block's last residual leaves to the next block.
  void residual(double saved_bytes) {
    const double elements = own_tokens_ * hidden_;
    const double mask = model_.dropout ? elements : 0;
    elementwise("residual", 0, saved_bytes + mask, (6 * elements) + mask,
                (6 * elements) + (5 * mask));
  }

  void activation(double rows, double width) {
    const double in = rows * with_gate(width);
    const double out = rows * width;
    elementwise("activation", kActivation | kFeedForward, out * operand_bytes(), 2 * (in + out),
                2 * (in + out + in));
  }

  void projections() {
    const double queries = heads_ * model_.key_size();
    const double keys_and_values = 2 * kv_heads_ * model_.value_size();
    if (!model_.latent()) {
      column_linear("attention input", kProjections, hidden_, queries + keys_and_values);
      return;
    }
    whole_linear("latents", hidden_, model_.query_rank + model_.kv_rank + model_.position_size);
    norm(model_.query_rank + model_.kv_rank);
    column_linear("queries", kProjections, model_.query_rank > 0 ? model_.query_rank : hidden_,
                  queries);
    // All heads share the keys' position part, but each gets a copy of it.
    column_linear("keys and values", kProjections, model_.kv_rank, keys_and_values).saved_bytes +=
        2 * tokens_ * heads_ * model_.position_size;
  }

  /// One of `parts` equal parts of the rank's attention, over `length` keys at a time.
  [[nodiscard]] std::pair<Work, Work> attention_cost(double parts, double length) const {
    const double key = model_.key_size();
    const double value = model_.value_size();
    const double scores = heads_ * tokens_ * plan_.seq_len / parts;
    if (plan_.flash_attention) {
      // The mask skips half of the scores. The backward pass has five multiplies to these two.
      const double flops = scores * (key + value) * attended_share(model_, plan_.seq_len);
      const double bytes = 2 * tokens_ * (heads_ + kv_heads_) * (key + value);
      return {roofline_.attention(flops, bytes, length),
              roofline_.attention(2.5 * flops, 2 * bytes, length)};
    }
    const double count = scores / length / length;
    const auto to_scores = [&](double size) {
      return roofline_.multiply({length, length, size, count});
    };
    const auto from_scores = [&](double size) {
      return roofline_.multiply({length, size, length, count});
    };
    const Work dropout = model_.dropout ? roofline_.stream(5 * scores) : Work{};
    return {to_scores(key) + roofline_.stream(4 * scores) + dropout + from_scores(value),
            to_scores(value) + from_scores(value) + dropout + roofline_.stream(6 * scores) +
                (from_scores(key) * 2)};
  }

  /// Keys and values pass round the ring beside the compute, and on the way back their gradients.
  void ring_attention(Operation& core) const {
    const auto [forward, backward] = attention_cost(plan_.cp, 1.0 * plan_.seq_len / plan_.cp);
    const double bytes = 2 * tokens_ * kv_heads_ * (model_.key_size() + model_.value_size());
    const auto go_round = [&](Script& script, Work work, double size) {
      for (std::uint32_t hop = 1; hop < plan_.cp; ++hop) {
        script.beside({{"send keys and values", Partner::ring_to, size},
                       {"receive keys and values", Partner::ring_from, size}},
                      "attention", work, true);
      }
      script.compute("attention", work);
    };
    go_round(core.forward, forward, bytes);
    go_round(core.backward, backward, 2 * bytes);
  }

  /// Ranks trade part of the sequence with all heads for all of it with some heads, and back.
  void all_to_all_attention(Operation& core) const {
    const auto [forward, backward] = attention_cost(1, plan_.seq_len);
    const auto trade = [&](double width) {
      return Exchange{"context all-to-all", Partner::context_group, 2 * tokens_ * width,
                      CollectiveKind::all_to_all};
    };
    const double kv_heads = std::ceil(kv_heads_ / plan_.cp) * plan_.cp;
    const Exchange in = trade((heads_ * model_.key_size()) +
                              (kv_heads * (model_.key_size() + model_.value_size())));
    const Exchange out = trade(heads_ * model_.value_size());
    core.forward.fed_by({in}, "attention", forward, 1);
    core.forward.exchange({out});
    core.backward.fed_by({out}, "attention", backward, 1);
    core.backward.exchange({in});
    if (plan_.cp > 1) core.saved_bytes += out.bytes;  // The result is kept in both layouts.
  }

  void attention() {
    projections();
    if (model_.rotary) {
      const double bytes = 4 * tokens_ * (heads_ + kv_heads_) * model_.key_size();
      elementwise("rotation", kProjections, 0, bytes, bytes);
    }
    // Unfused, it keeps the probabilities, and with dropout their mask and what is left of them.
    const double per_score = plan_.flash_attention ? 0 : model_.dropout ? 5 : 2;
    Operation& core = add(kAttentionCore, per_score * heads_ * tokens_ * plan_.seq_len);
    if (plan_.context_exchange == ContextExchange::ring) {
      ring_attention(core);
    } else {
      all_to_all_attention(core);
    }
    const double width = heads_ * model_.value_size();
    add(0, tokens_ * width * (fp8_ ? 3 : 2));  // Its result outlives a recomputed core.
    row_linear("attention output", 0, width);
  }

  void feed_forward(std::string_view name, double whole_width) {
    const double width = tensor_share(whole_width);
    column_linear(name, kFeedForward, hidden_, with_gate(width));
    activation(tokens_, width);
    row_linear(name, kFeedForward, width);
  }

  /// How many of `places` equal parts of the experts a token goes to. Experts are drawn evenly.
  [[nodiscard]] double places_reached(double places) const {
    const double elsewhere = model_.experts * (1 - (1 / places));
    double missed = 1;
    for (std::uint32_t drawn = 0; drawn < model_.experts_per_token; ++drawn) {
      missed *= std::max(elsewhere - drawn, 0.0) / (model_.experts - drawn);
    }
    return places * (1 - missed);
  }

  /// The all-to-all that takes tokens to their experts. Without forwarding, it is all `trade`.
  struct Dispatch {
    Exchange first;  ///< Its first chunk, before which there is nothing to forward.
    Exchange relay;
    Exchange trade;
  };

  /// Where copies are merged, a token crosses once to each node that has any of its experts, and is
  /// passed on there to the other ranks that have some. In a single node it goes straight to each.
  [[nodiscard]] Dispatch dispatch() const {
    const double node = plan_.expert_node_size();
    double sent = model_.experts_per_token;
    double forwarded = 0;
    if (plan_.expert_dispatch == ExpertDispatch::per_node) {
      sent = places_reached(node == plan_.ep ? plan_.ep : plan_.ep / node);
      // Every forwarded copy leaves its rank, where an all-to-all's size includes a share that
      // stays.
      if (node > 1) forwarded = (places_reached(plan_.ep) - sent) * node / (node - 1);
    }
    // The members of a collective share one size, and the busiest rank's sets the time.
    const double copy = 2 * own_tokens_ * hidden_ * busiest_expert_load(model_, plan_);
    const bool forwards = forwarded > kNoCopies;
    const auto part = [&](double share) {
      return Exchange{"expert all-to-all", Partner::expert_group, share * sent * copy,
                      CollectiveKind::all_to_all};
    };
    return {part(forwards ? kFirstChunk : 0),
            {.name = "expert forwarding",
             .partner = Partner::expert_node_group,
             .bytes = forwards ? forwarded * copy : 0,
             .collective = CollectiveKind::all_to_all,
             .with_next = true},
            part(forwards ? 1 - kFirstChunk : 1)};
  }

  void routed_experts() {
    const double sent = own_tokens_ * model_.experts_per_token;
    const double rows = sent * expert_load_ * plan_.etp;
    const double count = 1.0 * model_.experts / plan_.ep;
    const double width = std::ceil(1.0 * model_.expert_width() / plan_.etp);
    const Linear up = linear(block_.weights.expert, rows / count, hidden_, with_gate(width), count);
    const Linear down = linear(block_.weights.expert, rows / count, width, hidden_, count);

    const auto [first, relay, trade] = dispatch();
    const Exchange share{"expert all-gather", Partner::expert_tensor_group, 2 * rows * hidden_,
                         CollectiveKind::all_gather};
    const Exchange merge{"expert reduce-scatter", Partner::expert_tensor_group, share.bytes,
                         CollectiveKind::reduce_scatter};
    const std::uint32_t pieces = plan_.overlap_experts ? plan_.ep * plan_.etp : 1;
    // Tokens are copied into the order of ranks, and on arrival into the order of experts.
    const Work sort = roofline_.stream(2 * (own_tokens_ + sent) * hidden_) +
                      (count > 1 ? roofline_.stream(4 * rows * hidden_) : Work{});

    whole_linear("router", hidden_, model_.experts);
    Operation& in =
        add(kFeedForward, rows * ((hidden_ * operand_bytes()) + (2 * with_gate(width))));
    in.forward.compute("routing", roofline_.routing() + sort);
    cast(in.forward, rows * hidden_, count);
    in.forward.fed_by({first, relay, trade, share}, "experts", up.forward, pieces);
    cast(in.backward, rows * with_gate(width), count);
    in.backward.feeding({merge, relay, trade, first}, "experts",
                        up.input_gradient + up.weight_gradient, pieces);
    in.backward.compute("routing", sort);

    activation(rows, width);

    Operation& out = add(kFeedForward, 0);
    cast(out.forward, rows * width, count);
    out.forward.feeding({merge, relay, trade, first}, "experts", down.forward, pieces);
    out.forward.compute("routing", sort);
    out.backward.compute("routing", roofline_.routing() + sort);
    cast(out.backward, rows * hidden_, count);
    out.backward.fed_by({first, relay, trade, share}, "experts",
                        down.input_gradient + down.weight_gradient, pieces);
  }

  void layer(bool has_experts) {
    const double stream_bytes = 2 * own_tokens_ * hidden_;
    block_.saved_bytes = stream_bytes;  // The input is all that full recomputation keeps.
    residual_norm();
    attention();
    residual(stream_bytes);
    residual_norm();
    if (!has_experts) {
      feed_forward("feed-forward", model_.dense_width());
    } else {
      routed_experts();
      if (model_.shared_experts > 0) {
        feed_forward("shared experts", 1.0 * model_.shared_experts * model_.expert_width());
      }
    }
    residual(0);
  }

  void embedding() {
    const double weights = tensor_share(model_.vocabulary) * hidden_;
    const double bytes = 2 * tokens_ * hidden_;
    block_.weights.dense = weights;
    block_.scratch_bytes = bytes + (2 * weights);
    Operation& lookup = add(0, model_.dropout ? own_tokens_ * hidden_ : 0);
    lookup.forward.feeding({sum(bytes)}, "embedding", roofline_.stream(2 * bytes), 1);
    if (plan_.sequence_parallel) lookup.backward.exchange({gather(bytes)});
    // The gradient is written as a whole table, and then added to the sum.
    lookup.backward.compute("embedding",
                            roofline_.stream(bytes + (weights * (4 + 2 * plan_.gradient_bytes()))));
  }

  void output(bool predicts_further) {
    block_.saved_bytes = 2 * own_tokens_ * hidden_;
    if (predicts_further) whole_linear("prediction input", 2 * hidden_, hidden_);
    residual_norm();
    const double vocabulary = tensor_share(model_.vocabulary);
    const double logits = tokens_ * vocabulary;
    column_linear("logits", 0, hidden_, vocabulary).saved_bytes = 0;
    if (predicts_further || (model_.tied_embeddings && plan_.pp == 1)) {
      block_.weights.dense -= hidden_ * vocabulary;  // Another block of the rank holds them.
    }
    // The loss keeps fp32 probabilities. Ranks agree on a maximum, a sum and a target a token.
    elementwise("loss", 0, 4 * logits, 16 * logits, 6 * logits);
    operations_.back().forward.exchange(
        {{"loss all-reduce", Partner::tensor_group, 12 * tokens_, CollectiveKind::all_reduce}});
  }

  const Model& model_;
  const Plan& plan_;
  const Roofline& roofline_;
  double expert_load_;
  double hidden_;
  double tokens_;      ///< Of a micro-batch, that the rank's tensor group works on.
  double own_tokens_;  ///< Those that the rank holds of the residual stream.
  double heads_;       ///< On the rank.
  double kv_heads_;
  bool fp8_ = false;
  std::deque<Operation> operations_;  ///< References to them stay valid.
  Block block_;
};

}  // namespace

double busiest_expert_load(const Model& model, const Plan& plan) {
  if (model.expert_layers() == 0) return 1;
  // At worst, every token picks as many of one rank's experts as it can.
  const double most = std::min(1.0 * plan.ep, 1.0 * model.experts / model.experts_per_token);
  return std::min(1 + plan.expert_imbalance, most);
}

ModelBlocks build_blocks(const Model& model, const Plan& plan, const Roofline& roofline,
                         double expert_load) {
  const auto block = [&](BlockKind kind, bool present) {
    if (!present) return Block{Script{plan}, Script{plan}};
    return BlockBuilder{model, plan, roofline, expert_load}.build(kind);
  };
  return {block(BlockKind::embedding, true),
          block(BlockKind::dense_layer, model.expert_layers() < model.layers),
          block(BlockKind::expert_layer, model.expert_layers() > 0), block(BlockKind::output, true),
          block(BlockKind::prediction, model.prediction_layers > 0)};
}

}  // namespace astra
