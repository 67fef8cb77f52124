#include "workloads/transformer/step/block/parts.hpp"

namespace astra::workloads {

void add_activation(BlockBuilder& layer, double rows, double width) {
  layer.elementwise("activation", kActivation | kFeedForward, rows * width * layer.operand_bytes(),
                    activation_cost(layer.plan, layer.model.gated, rows * width));
}

void add_feed_forward(BlockBuilder& layer, std::string_view name, double width) {
  const double own = layer.tensor_share(width);
  const double gate = layer.model.gated ? own : 0;
  layer.column_linear({.name = name,
                       .parts = kFeedForward,
                       .in = layer.hidden,
                       .outs = {gate, own},
                       .bias = kFeedForwardBiases});
  add_activation(layer, layer.tokens, own);
  layer.row_linear({.name = name,
                    .parts = kFeedForward,
                    .in = own,
                    .outs = {layer.hidden},
                    .bias = kFeedForwardBiases});
}

}  // namespace astra::workloads
