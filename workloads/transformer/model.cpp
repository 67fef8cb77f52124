#include "workloads/transformer/model.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace astra::workloads {
namespace {

bool uses_window(Mixer mixer) {
  return mixer == Mixer::windowed || mixer == Mixer::chunked || mixer == Mixer::sparse;
}

void check_mixers(const Model& model, const Location& where) {
  const auto require = [&](Mixer mixer, std::string_view key, std::uint32_t value) {
    if (value > 0 || std::ranges::count(model.mixer_pattern, mixer) == 0) return;
    throw InputError{
        where, fmt::format("the model has {} layers, and no \"{}\"", name_of(mixer, kMixers), key),
        fmt::format("give {}, or change mixer_pattern", key)};
  };
  for (const Mixer mixer : {Mixer::linear, Mixer::mamba, Mixer::hybrid}) {
    require(mixer, "state_heads", model.state_heads);
    require(mixer, "state_head_size", model.state_head_size);
    require(mixer, "state_size", model.state_size);
  }
  require(Mixer::sparse, "index_heads", model.index_heads);
  require(Mixer::sparse, "index_size", model.index_size);
  if (model.state_heads % model.state_groups != 0) {
    throw InputError{where,
                     fmt::format("{} state heads do not divide among {} groups", model.state_heads,
                                 model.state_groups),
                     "state_groups must be a divisor of state_heads"};
  }
  if (model.mixer_pattern.empty()) return;
  if (model.window > 0 && std::ranges::none_of(model.mixer_pattern, uses_window)) {
    throw InputError{where, "the model has a window, and no layer in mixer_pattern that uses it",
                     "name windowed, chunked or sparse layers there, or set window to 0"};
  }
  if (model.full_attention_layers > 0) {
    throw InputError{where,
                     "full_attention_layers and mixer_pattern both say which layers are full",
                     "set the first to 0, or the second to auto"};
  }
}

void check_expert_groups(const Model& model, const Location& where) {
  if (model.experts % model.expert_groups != 0) {
    throw InputError{
        where,
        fmt::format("{} experts do not divide into {} groups", model.experts, model.expert_groups),
        "expert_groups must be a divisor of experts"};
  }
  if (model.expert_groups_per_token > model.expert_groups) {
    throw InputError{where,
                     fmt::format("a token cannot be sent to {} of {} groups of experts",
                                 model.expert_groups_per_token, model.expert_groups),
                     "give expert_groups, or lower expert_groups_per_token"};
  }
  const std::uint32_t allowed =
      model.expert_groups_per_token * (model.experts / model.expert_groups);
  if (allowed > 0 && allowed < model.experts_per_token) {
    throw InputError{where,
                     fmt::format("a token cannot find {} experts among the {} of its groups",
                                 model.experts_per_token, allowed),
                     "raise expert_groups_per_token, or set it to auto"};
  }
}

}  // namespace

LayerKind Model::layer_kind(std::uint32_t layer) const {
  layer = std::min(layer, layers - 1);
  LayerKind kind{Mixer::windowed, FeedForward::experts};
  if (!mixer_pattern.empty()) {
    kind.mixer = mixer_pattern[layer % mixer_pattern.size()];
  } else if ((layer + 1) * full_attention_layers / layers >
             layer * full_attention_layers / layers) {
    kind.mixer = Mixer::full;  // Full layers are spread evenly, and end with the last layer.
  }
  if (window == 0 && uses_window(kind.mixer)) kind.mixer = Mixer::full;
  if (!feed_forward_pattern.empty()) {
    kind.feed_forward = feed_forward_pattern[layer % feed_forward_pattern.size()];
  }
  if (kind.feed_forward == FeedForward::experts && (experts == 0 || layer < dense_layers)) {
    kind.feed_forward = FeedForward::dense;
  }
  return kind;
}

std::uint32_t Model::expert_layers() const {
  if (experts == 0) return 0;
  if (feed_forward_pattern.empty()) return layers - dense_layers;
  std::uint32_t count = 0;
  for (std::uint32_t layer = dense_layers; layer < layers; ++layer) {
    if (feed_forward_pattern[layer % feed_forward_pattern.size()] == FeedForward::experts) ++count;
  }
  return count;
}

void check_model(const Model& model, const Location& where) {
  for (const auto& [key, value] : {std::pair{"layers", model.layers},
                                   {"hidden", model.hidden},
                                   {"heads", model.heads},
                                   {"vocabulary", model.vocabulary}}) {
    if (value == 0) {
      throw InputError{where, fmt::format("the model does not give \"{}\"", key),
                       fmt::format("a model needs layers, hidden, heads and vocabulary; --set "
                                   "model.{}=N gives this one",
                                   key)};
    }
  }
  if (model.head_size == 0 && model.hidden % model.heads != 0) {
    throw InputError{
        where,
        fmt::format("a hidden size of {} does not divide into {} heads", model.hidden, model.heads),
        "give head_size, or change hidden or heads"};
  }
  if (model.heads % model.kv_head_count() != 0) {
    throw InputError{
        where, fmt::format("{} heads do not divide among {} KV heads", model.heads, model.kv_heads),
        "kv_heads must be a divisor of heads"};
  }
  if (!model.latent() && model.query_rank + model.position_size > 0) {
    throw InputError{where, "query_rank and position_size belong to latent attention",
                     "give kv_rank too, or set them to 0"};
  }
  check_mixers(model, where);
  for (std::uint32_t layer = 0; layer < model.layers; ++layer) {
    if (model.layer_kind(layer) != LayerKind{Mixer::none, FeedForward::none}) continue;
    throw InputError{where, fmt::format("layer {} has neither a mixer nor a feed-forward", layer),
                     "change mixer_pattern or feed_forward_pattern"};
  }
  if (model.experts == 0) return;
  if (model.shared_feed_forward > 0 && model.shared_experts == 0) {
    throw InputError{where, "shared_feed_forward is given, and the model has no shared expert",
                     "give shared_experts too, or set shared_feed_forward to auto"};
  }
  if (model.experts_per_token > model.experts) {
    throw InputError{where,
                     fmt::format("a token cannot be sent to {} of {} experts",
                                 model.experts_per_token, model.experts),
                     "lower experts_per_token, or set experts to 0 for a dense model"};
  }
  if (model.dense_layers > model.layers) {
    throw InputError{where,
                     fmt::format("a model of {} layers cannot start with {} dense ones",
                                 model.layers, model.dense_layers),
                     "lower dense_layers"};
  }
  check_expert_groups(model, where);
}

}  // namespace astra::workloads
