#include "workloads/transformer/step/block.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/transformer/step/block/parts.hpp"

namespace astra::workloads {
namespace {

// The kinds of block: these, then the layers', and last that around a prediction layer.
constexpr std::uint32_t kEmbeddingKind = 0;
constexpr std::uint32_t kOutputKind = 1;
constexpr std::uint32_t kFirstLayerKind = 2;

/// The layers that recompute are spread evenly, so that every stage saves alike.
bool recomputes_layer(const Plan& plan, std::uint32_t layer) {
  constexpr double kRounding = 1e-9;
  const auto among_first = [&](double count) {
    return std::ceil((count * plan.recompute_layers) - kRounding);
  };
  return among_first(layer + 1.0) > among_first(layer);
}

/// Orders the blocks, and puts the first layer of each kind into `examples`.
BlockOrder order_blocks(const Model& model, const Plan& plan,
                        std::vector<std::uint32_t>& examples) {
  std::vector<std::pair<LayerKind, bool>> known;
  BlockOrder order{.before = {kEmbeddingKind}, .after = {kOutputKind}};
  order.layers.reserve(model.layers + model.prediction_layers);
  for (std::uint32_t layer = 0; layer < model.layers + model.prediction_layers; ++layer) {
    const std::pair kind{model.layer_kind(layer), recomputes_layer(plan, layer)};
    const bool is_unique = plan.expert_skew > 0 && kind.first.feed_forward == FeedForward::experts;
    const auto same = is_unique ? known.end() : std::ranges::find(known, kind);
    order.layers.push_back(kFirstLayerKind + static_cast<std::uint32_t>(same - known.begin()));
    if (same != known.end()) continue;
    known.push_back(kind);
    examples.push_back(layer);
  }
  order.kind_count = kFirstLayerKind + size32(known);
  for (std::uint32_t layer = model.layers; layer < order.layers.size(); ++layer) {
    order.after.insert(order.after.end(), {order.layers[layer], order.kind_count});
  }
  if (model.prediction_layers > 0) ++order.kind_count;
  order.layers.resize(model.layers);
  return order;
}

/// Puts a norm before one part of a layer, and adds the part's result to the residual stream. The
/// layer's last sum is left for the next block to keep.
void add_residual_part(BlockBuilder& layer, bool is_last, const auto& add_part) {
  const double elements = layer.own_tokens * layer.hidden;
  layer.norm(layer.own_tokens, layer.hidden);
  add_part();
  if (layer.model.sandwich_norms) layer.norm(layer.own_tokens, layer.hidden);
  layer.elementwise("residual", 0, is_last ? 0 : 2 * elements,
                    residual_cost(layer.model, elements));
}

void add_layer(BlockBuilder& layer, LayerKind kind, const auto& expert_share) {
  // The input is all that full recomputation keeps.
  layer.block.saved_bytes = 2 * layer.own_tokens * layer.hidden;
  if (kind.mixer != Mixer::none) {
    add_residual_part(layer, kind.feed_forward == FeedForward::none, [&] {
      if (kind.attends()) add_attention(layer, kind.mixer);
      if (kind.has_state()) add_recurrence(layer, kind.mixer);
    });
  }
  if (kind.feed_forward == FeedForward::dense) {
    add_residual_part(layer, true,
                      [&] { add_feed_forward(layer, "feed-forward", layer.model.dense_width()); });
  } else if (kind.feed_forward == FeedForward::experts) {
    add_residual_part(layer, true, [&] { add_experts(layer, expert_share()); });
  }
}

ModelBlocks blocks_with_shares(const Model& model, const Plan& plan, const Roofline& roofline,
                               const auto& share_of_layer) {
  using Role = BlockBuilder::Role;
  std::vector<std::uint32_t> examples;
  ModelBlocks blocks{order_blocks(model, plan, examples)};
  blocks.kinds.reserve(blocks.kind_count);
  const auto build = [&](Role role, const auto& write) {
    BlockBuilder builder{model, plan, roofline, role};
    write(builder);
    blocks.kinds.push_back(std::move(builder).finish());
  };
  build(Role::end, add_embedding);
  build(Role::end, [](BlockBuilder& end) { add_output(end, false); });
  const bool recomputes =
      plan.recompute == Recompute::full || plan.recompute == Recompute::selective;
  for (const std::uint32_t index : examples) {
    build(recomputes && recomputes_layer(plan, index) ? Role::recomputed_layer : Role::layer,
          [&](BlockBuilder& layer) {
            add_layer(layer, model.layer_kind(index), [&] { return share_of_layer(index); });
          });
  }
  if (model.prediction_layers > 0)
    build(Role::end, [](BlockBuilder& end) { add_output(end, true); });
  return blocks;
}

}  // namespace

ModelBlocks build_blocks(const Model& model, const Plan& plan, const Roofline& roofline) {
  const ExpertLoads loads{model, plan};
  return blocks_with_shares(model, plan, roofline,
                            [&](std::uint32_t layer) { return loads.busiest(layer); });
}

ModelBlocks build_blocks(const Model& model, const Plan& plan, const Roofline& roofline,
                         ExpertLoads& loads, std::uint32_t variant) {
  return blocks_with_shares(model, plan, roofline,
                            [&](std::uint32_t layer) { return loads.share(layer, variant); });
}

}  // namespace astra::workloads
