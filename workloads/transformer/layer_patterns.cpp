#include "workloads/transformer/layer_patterns.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

template <typename Kind>
std::vector<Kind> shortest_period(std::span<const LayerKind> layers, Kind LayerKind::* part) {
  std::vector<Kind> kinds;
  kinds.reserve(layers.size());
  for (const LayerKind& layer : layers) kinds.push_back(layer.*part);
  auto period_end = kinds.begin() + 1;
  while (!std::equal(period_end, kinds.end(), kinds.begin())) ++period_end;
  kinds.erase(period_end, kinds.end());
  return kinds;
}

}  // namespace

std::vector<LayerKind> list_layers(const Model& model) {
  std::vector<LayerKind> layers(model.layers);
  for (std::uint32_t layer = 0; layer < model.layers; ++layer) {
    layers[layer] = model.layer_kind(layer);
  }
  return layers;
}

void set_layers(Model& model, std::span<const LayerKind> layers) {
  model.layers = size32(layers);
  if (layers.empty()) return;
  const auto count = [&](auto kind, auto part) { return std::ranges::count(layers, kind, part); };
  const auto windowed = count(Mixer::windowed, &LayerKind::mixer);
  if (windowed + count(Mixer::chunked, &LayerKind::mixer) +
          count(Mixer::sparse, &LayerKind::mixer) ==
      0) {
    model.window = 0;
  }
  model.full_attention_layers = 0;
  model.mixer_pattern = shortest_period(layers, &LayerKind::mixer);
  if (windowed == std::ssize(layers) || model.mixer_pattern == std::vector{Mixer::full}) {
    model.mixer_pattern.clear();
  }

  const auto experts = count(FeedForward::experts, &LayerKind::feed_forward);
  const auto is_dense = [](LayerKind layer) { return layer.feed_forward == FeedForward::dense; };
  const auto leading = std::ranges::find_if_not(layers, is_dense) - layers.begin();
  if (experts == 0) {
    model.experts = model.shared_experts = model.shared_feed_forward = model.expert_hidden = 0;
  }
  const bool is_plain = leading + experts == std::ssize(layers);
  model.dense_layers = is_plain && experts > 0 ? static_cast<std::uint32_t>(leading) : 0;
  model.feed_forward_pattern = shortest_period(layers, &LayerKind::feed_forward);
  if (is_plain) model.feed_forward_pattern.clear();
}

LayerKind layer_of_letter(char letter, const Field& pattern) {
  switch (letter) {
    case 'M':
      return {Mixer::mamba, FeedForward::none};
    case 'G':
      return {Mixer::linear, FeedForward::none};
    case '*':
    case '+':
      return {Mixer::full, FeedForward::none};
    case 'D':
      return {Mixer::sparse, FeedForward::none};
    case '-':
      return {Mixer::none, FeedForward::dense};
    case 'E':
      return {Mixer::none, FeedForward::experts};
    default:
      pattern.refuse(fmt::format("has {}, which is no kind of layer", excerpt({&letter, 1})),
                     "the letters are M, G, *, +, D, - and E");
  }
}

}  // namespace astra::workloads
