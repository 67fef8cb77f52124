#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "astra_core/error.hpp"
#include "astra_core/keys/section.hpp"
#include "astra_core/names.hpp"

namespace astra::workloads {

constexpr std::uint32_t kMaxLayers = 4096;
constexpr std::uint32_t kMaxSequence = 1U << 24U;  ///< In tokens.
constexpr std::uint32_t kMaxBatch = 1U << 30U;     ///< In sequences.

/// The part of a layer that mixes the tokens of a sequence.
enum class Mixer : std::uint8_t {
  none,
  full,
  windowed,  ///< A query sees the keys just before it.
  chunked,   ///< A query sees the keys of its own part of the sequence.
  sparse,    ///< A query sees the keys that an indexer picks, as in DeepSeek-V3.2.
  linear,    ///< Gated DeltaNet and its like.
  mamba,
  hybrid,  ///< Mamba and full attention side by side, as in Falcon-H1.
};

constexpr auto kMixers = std::to_array<Named<Mixer>>({
    {"full", Mixer::full},
    {"windowed", Mixer::windowed},
    {"chunked", Mixer::chunked},
    {"sparse", Mixer::sparse},
    {"linear", Mixer::linear},
    {"mamba", Mixer::mamba},
    {"hybrid", Mixer::hybrid},
    {"none", Mixer::none},
});

/// The part of a layer that works on each token alone.
enum class FeedForward : std::uint8_t { none, dense, experts };

/// The two parts of one layer.
struct LayerKind {
  Mixer mixer = Mixer::full;
  FeedForward feed_forward = FeedForward::dense;

  [[nodiscard]] bool attends() const {
    return mixer != Mixer::none && mixer != Mixer::linear && mixer != Mixer::mamba;
  }
  /// Whether the mixer carries a state along the sequence.
  [[nodiscard]] bool has_state() const { return mixer >= Mixer::linear; }
  friend bool operator==(const LayerKind&, const LayerKind&) = default;
};

/// The parts of a model that have biases, as bits.
using Biases = std::uint32_t;
constexpr Biases kQkvBiases = 1U;
constexpr Biases kAttentionOutputBiases = 2U;
constexpr Biases kFeedForwardBiases = 4U;
constexpr Biases kNormBiases = 8U;
constexpr Biases kAllBiases = 15U;

/// The shape of a decoder-only language model. `model_keys()` says what each member means.
struct Model {
  std::string name;
  std::uint32_t layers = 0;
  std::uint32_t hidden = 0;
  std::uint32_t vocabulary = 0;
  bool tied_embeddings = false;
  bool dropout = false;
  std::uint32_t prediction_layers = 0;
  std::uint32_t learned_positions = 0;
  Biases biases = 0;
  bool sandwich_norms = false;
  // Each pattern repeats over the layers. An empty one follows from the keys below.
  std::vector<Mixer> mixer_pattern;
  std::vector<FeedForward> feed_forward_pattern;

  std::uint32_t heads = 0;
  std::uint32_t kv_heads = 0;         ///< 0 for as many as `heads`.
  std::uint32_t head_size = 0;        ///< 0 for `hidden` / `heads`.
  std::uint32_t value_head_size = 0;  ///< 0 for `head_size`.
  bool rotary = true;
  bool qk_norm = false;
  bool gated_attention = false;
  /// The keys that windowed, chunked and sparse layers see. 0 makes them full.
  std::uint32_t window = 0;
  std::uint32_t full_attention_layers = 0;
  std::uint32_t kv_rank = 0;  ///< Above 0 for latent attention.
  std::uint32_t query_rank = 0;
  std::uint32_t position_size = 0;
  std::uint32_t index_heads = 0;
  std::uint32_t index_size = 0;

  std::uint32_t state_heads = 0;
  std::uint32_t state_head_size = 0;
  std::uint32_t state_groups = 1;
  std::uint32_t state_size = 0;
  std::uint32_t convolution = 4;
  std::uint32_t step_rank = 0;  ///< Above 0 for the first Mamba.

  std::uint32_t feed_forward = 0;  ///< 0 for four times `hidden`.
  bool gated = true;
  std::uint32_t experts = 0;  ///< 0 for a dense model.
  std::uint32_t experts_per_token = 2;
  std::uint32_t expert_feed_forward = 0;  ///< 0 for the same as a dense layer.
  std::uint32_t expert_hidden = 0;        ///< 0 for `hidden`.
  std::uint32_t expert_groups = 1;
  std::uint32_t expert_groups_per_token = 0;  ///< 0 for all.
  std::uint32_t shared_experts = 0;
  std::uint32_t shared_feed_forward = 0;  ///< 0 for the same as a routed expert.
  std::uint32_t dense_layers = 0;

  std::uint32_t global_batch = 1024;
  std::uint32_t seq_len = 4096;

  /// The kind of a layer. Prediction layers follow the others, and are of the last one's kind.
  [[nodiscard]] LayerKind layer_kind(std::uint32_t layer) const;
  /// The number of layers with experts, without the prediction layers.
  [[nodiscard]] std::uint32_t expert_layers() const;

  // These give sizes with their defaults worked out, so that a default follows a change to what it
  // derives from.
  [[nodiscard]] bool latent() const { return kv_rank > 0; }
  [[nodiscard]] std::uint32_t kv_head_count() const {
    return kv_heads == 0 || latent() ? heads : kv_heads;
  }
  /// The width of a query and of a key, without what latent attention adds for position.
  [[nodiscard]] std::uint32_t content_size() const {
    return head_size > 0 ? head_size : hidden / heads;
  }
  [[nodiscard]] std::uint32_t key_size() const {
    return content_size() + (latent() ? position_size : 0);
  }
  [[nodiscard]] std::uint32_t value_size() const {
    return value_head_size > 0 ? value_head_size : content_size();
  }
  [[nodiscard]] std::uint32_t dense_width() const {
    return feed_forward > 0 ? feed_forward : 4 * hidden;
  }
  [[nodiscard]] std::uint32_t expert_width() const {
    return expert_feed_forward > 0 ? expert_feed_forward : dense_width();
  }
  /// The width of a token that goes to a routed expert.
  [[nodiscard]] std::uint32_t routed_size() const {
    return expert_hidden > 0 ? expert_hidden : hidden;
  }
  /// The inner width of all the shared experts together.
  [[nodiscard]] double shared_width() const {
    return 1.0 * shared_experts * (shared_feed_forward > 0 ? shared_feed_forward : expert_width());
  }

  friend bool operator==(const Model&, const Model&) = default;
};

[[nodiscard]] const Section<Model>& model_keys();

/// Refuses a shape whose keys contradict each other. The functions below need one that passed.
void check_model(const Model& model, const Location& where);

/// The number of weights in all the matrices, norms, biases and tables.
[[nodiscard]] double total_parameters(const Model& model);
/// The parameters that one token uses, which omits the experts that it is not sent to.
[[nodiscard]] double active_parameters(const Model& model);
/// The keys that a query sees in a layer that attends, as a mean over a causal sequence.
[[nodiscard]] double attended_keys(const Model& model, Mixer mixer, std::uint32_t seq_len);
/// The FLOPs of a token's forward and backward pass, with causal attention and without activation
/// recomputation.
[[nodiscard]] double flops_per_token(const Model& model, std::uint32_t seq_len);

}  // namespace astra::workloads
