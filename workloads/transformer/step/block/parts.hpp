#pragma once

#include "workloads/transformer/step/block/builder.hpp"
#include "workloads/transformer/step/block/expert_loads.hpp"

// Each of these adds one part of a block, and has a file in this folder.

namespace astra::workloads {

/// Softmax attention, with the keys that `mixer` lets a query see.
void add_attention(BlockBuilder& layer, Mixer mixer);
/// Mamba or linear attention, which carry a state along the sequence.
void add_recurrence(BlockBuilder& layer, Mixer mixer);

/// `width` is that of the whole layer, before tensor parallelism divides it.
void add_feed_forward(BlockBuilder& layer, std::string_view name, double width);
/// A feed-forward layer's activation, for `rows` tokens.
void add_activation(BlockBuilder& layer, double rows, double width);
/// The router, the routed experts and the shared ones.
void add_experts(BlockBuilder& layer, const ExpertShare& share);

void add_embedding(BlockBuilder& end);
/// The last norm, the logits and the loss. One that `predicts_further` also has what multi-token
/// prediction needs around its extra layer.
void add_output(BlockBuilder& end, bool predicts_further);

/// Ranks of a context group trade part of the sequence with all heads for all of it with some
/// heads, run `core` with these costs, and trade back. The widths are for one token.
void trade_context_for_heads(BlockBuilder& layer, BlockOperation& core, std::string_view name,
                             Work forward, Work backward, double in_width, double out_width);

}  // namespace astra::workloads
