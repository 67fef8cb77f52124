// A model as Megatron's arguments.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "astra_core/shell.hpp"
#include "workloads/launch/writers.hpp"
#include "workloads/transformer/layer_patterns.hpp"

namespace astra::workloads {
namespace {

/// "[0]*3+[1]*58", or "([1]*5+[0])*10+[1]*2" where a short period repeats.
std::string python_list(const std::vector<bool>& marks) {
  const auto runs = [&](std::size_t count) {
    std::vector<std::string> terms;
    for (std::size_t first = 0, end = 0; first < count; first = end) {
      while (end < count && marks[end] == marks[first]) ++end;
      terms.push_back(fmt::format("[{}]", marks[first] ? 1 : 0));
      if (end - first > 1) terms.back() += fmt::format("*{}", end - first);
    }
    return fmt::format("{}", fmt::join(terms, "+"));
  };
  std::ptrdiff_t shift = 1;
  while (!std::equal(marks.begin() + shift, marks.end(), marks.begin())) ++shift;
  const auto period = static_cast<std::size_t>(shift);
  if (period == 1 || marks.size() < 2 * period) return shell_word(runs(marks.size()));
  const std::size_t rest = marks.size() % period;
  return shell_word(fmt::format("({})*{}{}{}", runs(period), marks.size() / period,
                                rest > 0 ? "+" : "", runs(rest)));
}

class MegatronModelWriter {
 public:
  explicit MegatronModelWriter(const LaunchToWrite& job)
      : job_{job}, model_{job.model}, layers_{list_layers(job.model)} {}

  std::vector<std::string> write() && {
    const bool is_hybrid = needs_hybrid_pattern(model_);
    if (!is_hybrid) {
      add("num-layers", model_.layers);
      if (model_.prediction_layers > 0) add("mtp-num-layers", model_.prediction_layers);
    }
    add("hidden-size", model_.hidden);
    add("ffn-hidden-size", model_.dense_width());
    add_if(model_.gated, "swiglu");
    if ((model_.biases & kNormBiases) == 0) add("normalization", "RMSNorm");
    const bool has_biases = (model_.biases & (kAttentionOutputBiases | kFeedForwardBiases)) != 0;
    add_if(!has_biases, "disable-bias-linear");
    add_if(!has_biases && (model_.biases & kQkvBiases) != 0, "add-qkv-bias");
    if (!model_.dropout) {
      add("hidden-dropout", 0);
      add("attention-dropout", 0);
    }
    add_if(!model_.tied_embeddings, "untie-embeddings-and-output-weights");
    add("vocab-size", model_.vocabulary);
    const std::uint32_t unit =
        std::gcd((model_.vocabulary + job_.plan.tp - 1) / job_.plan.tp, 128U);
    if (unit < 128) add("make-vocab-size-divisible-by", unit);
    write_attention();
    write_mixers(is_hybrid);
    if (model_.expert_layers() > 0) write_experts(is_hybrid);
    return std::move(lines_);
  }

 private:
  void add(std::string_view name, const auto& value) {
    lines_.push_back(fmt::format("--{} {}", name, value));
  }
  void add_if(bool is_on, std::string_view name) {
    if (is_on) lines_.push_back(fmt::format("--{}", name));
  }
  [[nodiscard]] std::vector<bool> marks(auto kind, auto part) const {
    std::vector<bool> marked(layers_.size());
    for (std::size_t layer = 0; layer < marked.size(); ++layer)
      marked[layer] = layers_[layer].*part == kind;
    return marked;
  }
  [[nodiscard]] std::ptrdiff_t count(Mixer mixer) const {
    return std::ranges::count(layers_, mixer, &LayerKind::mixer);
  }

  void write_attention() {
    add("num-attention-heads", model_.heads);
    add("max-position-embeddings", std::max(model_.learned_positions, job_.plan.seq_len));
    if (model_.learned_positions == 0)
      add("position-embedding-type", model_.rotary ? "rope" : "none");
    add_if(model_.qk_norm || model_.latent(), "qk-layernorm");
    add_if(model_.gated_attention, "attention-output-gate");
    if (model_.latent()) {
      add_if(true, "multi-latent-attention");
      if (model_.query_rank > 0) add("q-lora-rank", model_.query_rank);
      add("kv-lora-rank", model_.kv_rank);
      add("qk-head-dim", model_.content_size());
      add("qk-pos-emb-head-dim", model_.position_size);
      add("v-head-dim", model_.value_size());
      return;
    }
    add("kv-channels", model_.content_size());
    if (model_.kv_head_count() == model_.heads) return;
    add_if(true, "group-query-attention");
    add("num-query-groups", model_.kv_heads);
  }

  void write_mixers(bool is_hybrid) {
    // Megatron has no chunks, and a window is the nearest to them.
    if (const auto windowed = count(Mixer::windowed) + count(Mixer::chunked); windowed > 0) {
      add("window-size", fmt::format("{},0", model_.window - 1));
      std::vector<bool> marked = marks(Mixer::full, &LayerKind::mixer);
      marked.flip();
      if (windowed < model_.layers) add("window-attn-skip-freq", python_list(marked));
    }
    if (count(Mixer::sparse) > 0) {
      add("experimental-attention-variant", "dsa");
      add("dsa-indexer-topk", model_.window);
      add("dsa-indexer-n-heads", model_.index_heads);
      add("dsa-indexer-head-dim", model_.index_size);
    }
    if (count(Mixer::linear) > 0) {
      if (!is_hybrid) {
        add("experimental-attention-variant", "gated_delta_net");
        add("linear-attention-freq", python_list(marks(Mixer::linear, &LayerKind::mixer)));
      }
      add("linear-num-value-heads", model_.state_heads);
      add("linear-value-head-dim", model_.state_head_size);
      add("linear-num-key-heads", model_.state_groups);
      add("linear-key-head-dim", model_.state_size);
      add("linear-conv-kernel-dim", model_.convolution);
    }
    if (count(Mixer::mamba) + count(Mixer::hybrid) > 0) {
      add("mamba-num-heads", model_.state_heads);
      add("mamba-head-dim", model_.state_head_size);
      add("mamba-num-groups", model_.state_groups);
      add("mamba-state-dim", model_.state_size);
    }
  }

  void write_experts(bool is_hybrid) {
    add("num-experts", model_.experts);
    add("moe-router-topk", model_.experts_per_token);
    add("moe-ffn-hidden-size", model_.expert_width());
    if (!is_hybrid && model_.expert_layers() < model_.layers) {
      add("moe-layer-freq", python_list(marks(FeedForward::experts, &LayerKind::feed_forward)));
    }
    if (model_.expert_hidden > 0) add("moe-latent-size", model_.expert_hidden);
    if (model_.shared_experts > 0)
      add("moe-shared-expert-intermediate-size", model_.shared_width());
    if (model_.expert_groups_per_token > 0) {
      add("moe-router-num-groups", model_.expert_groups);
      add("moe-router-group-topk", model_.expert_groups_per_token);
    }
    // Megatron refuses a softmax over the one expert that a token picks.
    add_if(model_.experts_per_token == 1, "moe-router-pre-softmax");
  }

  const LaunchToWrite& job_;
  const Model& model_;
  std::vector<LayerKind> layers_;
  std::vector<std::string> lines_;
};

}  // namespace

bool needs_hybrid_pattern(const Model& model) {
  return std::ranges::any_of(list_layers(model), [](LayerKind layer) {
    return layer.mixer == Mixer::none || layer.mixer == Mixer::mamba ||
           layer.mixer == Mixer::hybrid || layer.feed_forward == FeedForward::none;
  });
}

std::vector<std::string> megatron_model_arguments(const LaunchToWrite& job) {
  return MegatronModelWriter{job}.write();
}

}  // namespace astra::workloads
