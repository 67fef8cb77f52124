// A model's parameters and FLOPs, as papers count them: for the whole model, under no plan.

#include <cmath>

#include "workloads/transformer/model.hpp"

namespace astra::workloads {
namespace {

struct ParameterCount {
  double matrices = 0;  ///< Weights in matrices, each of which multiplies a token once.
  double vectors = 0;   ///< Norms, biases and short convolutions.
};

double biases_of(const Model& model, Biases part, double count) {
  return (model.biases & part) != 0 ? count : 0;
}

double norm_parameters(const Model& model, double width) {
  return width + biases_of(model, kNormBiases, width);
}

void count_attention(const Model& model, Mixer mixer, ParameterCount& count) {
  const double hidden = model.hidden;
  const double results = 1.0 * model.heads * model.value_size();
  const double queries =
      (1.0 * model.heads * model.key_size()) + (model.gated_attention ? results : 0);
  const double keys_and_values =
      1.0 * model.kv_head_count() * (model.content_size() + model.value_size());
  const double query_input = model.query_rank > 0 ? model.query_rank : hidden;
  count.matrices += (query_input * queries) + (results * hidden);
  count.vectors += biases_of(model, kAttentionOutputBiases, hidden);
  if (model.latent()) {
    const double latents = model.query_rank + model.kv_rank + model.position_size;
    count.matrices += (hidden * latents) + (model.kv_rank * keys_and_values);
    count.vectors += norm_parameters(model, model.query_rank + model.kv_rank) +
                     biases_of(model, kQkvBiases, latents);
  } else {
    count.matrices += hidden * keys_and_values;
    count.vectors += biases_of(model, kQkvBiases, queries + keys_and_values);
  }
  if (model.qk_norm) count.vectors += norm_parameters(model, 2.0 * model.key_size());
  if (mixer != Mixer::sparse) return;
  count.matrices += (query_input * model.index_heads * model.index_size) +
                    (hidden * (model.index_size + model.index_heads));
}

void count_state(const Model& model, Mixer mixer, ParameterCount& count) {
  const double inner = 1.0 * model.state_heads * model.state_head_size;
  const double keys_and_queries = 2.0 * model.state_groups * model.state_size;
  const double rank = model.step_rank;
  count.matrices += 2 * inner * model.hidden;  // The values and the result.
  if (mixer != Mixer::linear && rank > 0) {
    count.matrices += inner * (model.hidden + (2 * rank) + keys_and_queries);
    count.vectors += inner * (model.convolution + model.state_size);
    return;
  }
  // A gate for the result and a decay for each head; or, through a low rank, both for each channel.
  count.matrices +=
      rank > 0 ? 2 * rank * (model.hidden + inner) : model.hidden * (inner + model.state_heads);
  // Linear attention also says how strongly each head writes.
  count.matrices +=
      model.hidden * (keys_and_queries + (mixer == Mixer::linear ? model.state_heads : 0));
  count.vectors += (inner + keys_and_queries) * model.convolution;
}

void count_feed_forward(const Model& model, double copies, double outer, double inner,
                        ParameterCount& count) {
  const double first = model.gated ? 2 * inner : inner;
  count.matrices += copies * outer * (first + inner);
  count.vectors += copies * biases_of(model, kFeedForwardBiases, first + outer);
}

/// The parameters of one layer, for a token that visits `routed` experts.
ParameterCount count_layer(const Model& model, LayerKind kind, std::uint32_t routed) {
  ParameterCount count;
  const double hidden = model.hidden;
  const double norms = norm_parameters(model, hidden) * (model.sandwich_norms ? 2 : 1);
  if (kind.mixer != Mixer::none) count.vectors += norms;
  if (kind.attends()) count_attention(model, kind.mixer, count);
  if (kind.has_state()) count_state(model, kind.mixer, count);
  if (kind.feed_forward == FeedForward::none) return count;
  count.vectors += norms;
  if (kind.feed_forward == FeedForward::dense) {
    count_feed_forward(model, 1, hidden, model.dense_width(), count);
    return count;
  }
  count.matrices += hidden * (model.experts + (2.0 * model.expert_hidden));
  count_feed_forward(model, routed, model.routed_size(), model.expert_width(), count);
  if (model.shared_experts > 0) count_feed_forward(model, 1, hidden, model.shared_width(), count);
  return count;
}

/// The parameters of all the layers, and of what joins each prediction layer to the one before.
ParameterCount count_layers(const Model& model, std::uint32_t routed) {
  ParameterCount sum{.matrices = 2.0 * model.prediction_layers * model.hidden * model.hidden};
  for (std::uint32_t layer = 0; layer < model.layers + model.prediction_layers; ++layer) {
    const ParameterCount count = count_layer(model, model.layer_kind(layer), routed);
    sum.matrices += count.matrices;
    sum.vectors += count.vectors;
  }
  return sum;
}

double parameters_with(const Model& model, std::uint32_t routed) {
  const ParameterCount layers = count_layers(model, routed);
  const double rows = (model.tied_embeddings ? 1.0 : 2.0) * model.vocabulary;
  return layers.matrices + layers.vectors + ((rows + model.learned_positions) * model.hidden) +
         ((1 + model.prediction_layers) * norm_parameters(model, model.hidden));
}

/// The FLOPs of a layer's mixer for one token, forward and backward, apart from the GEMMs with
/// weights.
double mixing_flops(const Model& model, LayerKind kind, std::uint32_t seq_len) {
  double flops = 0;
  if (kind.attends()) {
    const double keys = attended_keys(model, kind.mixer, seq_len);
    flops += 6 * keys * model.heads * (model.key_size() + model.value_size());
    // An indexer scores every earlier key, and learns only from those that it picked.
    if (kind.mixer == Mixer::sparse) {
      flops += (seq_len + (4 * keys)) * model.index_heads * model.index_size;
    }
  }
  if (kind.has_state()) {
    // A state is written and read, and under the delta rule read once more for the correction.
    const double uses = kind.mixer == Mixer::linear ? 3 : 2;
    flops += 6 * uses * model.state_heads * model.state_head_size * model.state_size;
  }
  return flops;
}

}  // namespace

double total_parameters(const Model& model) { return parameters_with(model, model.experts); }

double active_parameters(const Model& model) {
  return parameters_with(model, model.experts_per_token);
}

double attended_keys(const Model& model, Mixer mixer, std::uint32_t seq_len) {
  const double length = seq_len;
  const double window = model.window;
  if (mixer == Mixer::full || mixer == Mixer::hybrid || window >= length) return length / 2;
  if (mixer != Mixer::chunked) return window * (1 - (window / length / 2));
  const double rest = std::fmod(length, window);
  return (((length - rest) * window) + (rest * rest)) / length / 2;
}

double flops_per_token(const Model& model, std::uint32_t seq_len) {
  const double outputs = (1.0 + model.prediction_layers) * model.hidden * model.vocabulary;
  double flops = 6 * (count_layers(model, model.experts_per_token).matrices + outputs);
  for (std::uint32_t layer = 0; layer < model.layers + model.prediction_layers; ++layer) {
    flops += mixing_flops(model, model.layer_kind(layer), seq_len);
  }
  return flops;
}

}  // namespace astra::workloads
