#include "workloads/transformer/family_layers.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "astra_core/names.hpp"
#include "workloads/transformer/layer_patterns.hpp"

namespace astra::workloads {
namespace {

/// transformers calls Mamba "linear_attention" too, so the family says which that is.
constexpr auto kConfigLayerTypes = std::to_array<Named<Mixer>>({
    {"full_attention", Mixer::full},
    {"attention", Mixer::full},
    {"sliding_attention", Mixer::windowed},
    {"chunked_attention", Mixer::chunked},
    {"deepseek_sparse_attention", Mixer::sparse},
    {"linear_attention", Mixer::linear},
    {"mamba", Mixer::linear},
});

/// Nemotron-H's layers have one part each.
constexpr auto kBlockTypes = std::to_array<Named<char>>({
    {"linear_attention", 'M'},
    {"mamba", 'M'},
    {"full_attention", '*'},
    {"attention", '*'},
    {"mlp", '-'},
    {"moe", 'E'},
});

constexpr auto kMlpTypes = std::to_array<Named<bool>>({{"dense", false}, {"sparse", true}});

/// Keys that give a period, of which the last layer has full attention.
constexpr std::array kFullAttentionPeriods{"sliding_window_pattern", "full_attention_interval",
                                           "no_rope_layer_interval", "global_attn_every_n_layers"};

class LayerListReader {
 public:
  LayerListReader(const FamilyConfig& config, const Model& model)
      : config_{config}, model_{model}, layers_{list_layers(model)} {
    const auto other =
        std::ranges::find_if(model.mixer_pattern, [](Mixer mixer) { return mixer != Mixer::full; });
    if (other != model.mixer_pattern.end()) usual_ = *other;
  }

  std::vector<LayerKind> read() && {
    if (const Value* pattern = config_.find("hybrid_override_pattern"))
      return one_part_each(*pattern);
    for (std::uint32_t index = 0; index < layers_.size(); ++index) {
      LayerKind& layer = layers_[index];
      layer.mixer = mixer_of(index).value_or(layer.mixer);
      if (model_.window == 0 && !layer.has_state()) layer.mixer = Mixer::full;
      if (const auto experts = has_experts(index); experts && model_.experts > 0) {
        layer.feed_forward = *experts ? FeedForward::experts : FeedForward::dense;
      }
    }
    return std::move(layers_);
  }

 private:
  [[nodiscard]] std::optional<std::uint32_t> count(std::string_view key,
                                                   std::uint32_t least) const {
    const Value* value = config_.find(key);
    if (value == nullptr) return std::nullopt;
    return static_cast<std::uint32_t>(parse_integer(value->field(), least, kMaxSequence));
  }

  /// A layer's entry in a list that has one for each. A short list repeats.
  [[nodiscard]] std::optional<Field> entry(std::string_view key, std::uint32_t layer) const {
    const Value* list = config_.find(key);
    if (list == nullptr || list->children.empty()) return std::nullopt;
    return list->children[layer % list->children.size()].field();
  }

  static bool lists(const Value& numbers, std::uint32_t number) {
    return std::ranges::any_of(numbers.items(), [&](const Value* item) {
      return parse_integer(item->field(), 0, kMaxSequence) == number;
    });
  }

  [[nodiscard]] std::vector<LayerKind> one_part_each(const Value& pattern) const {
    std::vector<LayerKind> layers;
    const Value* list = config_.find("layers_block_type");
    if (list != nullptr) {
      for (const Value* type : list->items()) {
        layers.push_back(layer_of_letter(parse_choice(type->field(), kBlockTypes), type->field()));
      }
    } else {
      for (const char letter : pattern.field().text) {
        layers.push_back(layer_of_letter(letter, pattern.field()));
      }
    }
    if (layers.empty() || layers.size() > kMaxLayers) {
      const Value& given = list != nullptr ? *list : pattern;
      throw InputError{given.where(), fmt::format("{} has {} layers", given.key, layers.size()),
                       fmt::format("a model has from 1 to {}", kMaxLayers)};
    }
    return layers;
  }

  [[nodiscard]] std::optional<Mixer> mixer_of(std::uint32_t layer) const {
    const auto full_if = [&](bool is_full) { return is_full ? Mixer::full : usual_; };
    if (const auto type = entry("layer_types", layer)) {
      const Mixer mixer = parse_choice(*type, kConfigLayerTypes);
      if (mixer == Mixer::linear && LayerKind{usual_}.has_state()) return usual_;
      if (mixer != Mixer::full && mixer != usual_) {
        type->refuse("is no kind of layer that this family has", "check the model_type");
      }
      return mixer;
    }
    if (const auto rotates = entry("no_rope_layers", layer)) return full_if(!parse_flag(*rotates));
    if (const Value* full = config_.find("attn_layer_indices")) return full_if(lists(*full, layer));
    if (const Value* linear = config_.find("linear_attn_config")) {
      const Value* full = linear->find("full_attn_layers");
      if (full != nullptr) return full_if(lists(*full, layer + 1));
    }
    if (const auto period = count("attn_layer_period", 1)) {
      return full_if(layer % *period == count("attn_layer_offset", 0));
    }
    for (const char* key : kFullAttentionPeriods) {
      const Value* period = config_.find(key);
      if (period == nullptr || (usual_ == Mixer::windowed && model_.window == 0)) continue;
      // EXAONE spells its period out, as local and global layers: "LLLG".
      const std::string& text = period->text;
      if (text.ends_with('G')) return full_if(text[layer % text.size()] == 'G');
      return full_if((layer + 1) % *count(key, 1) == 0);
    }
    if (const auto first = count("max_window_layers", 0)) return full_if(layer < *first);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<bool> has_experts(std::uint32_t layer) const {
    if (const auto type = entry("mlp_layer_types", layer)) return parse_choice(*type, kMlpTypes);
    if (const Value* sparse = config_.find("moe_layers")) return lists(*sparse, layer);
    const Value* dense = config_.find("mlp_only_layers");
    if (layer < model_.dense_layers || (dense != nullptr && lists(*dense, layer))) return false;
    if (const auto sparse = entry("moe_layer_freq", layer)) return parse_flag(*sparse);
    if (const auto period = count("moe_layer_freq", 1)) return layer % *period == 0;
    if (const auto period = count("expert_layer_period", 1)) {
      return model_.experts > 1 && layer % *period == count("expert_layer_offset", 0);
    }
    const Value* last = config_.find("moe_layer_end_index");
    if (last != nullptr && last->text != "-1" && layer > count("moe_layer_end_index", 0))
      return false;
    for (const char* key :
         {"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}) {
      if (const auto period = count(key, 1)) return (layer + 1) % *period == 0;
    }
    return std::nullopt;
  }

  const FamilyConfig& config_;
  const Model& model_;
  std::vector<LayerKind> layers_;
  /// The mixer of the family's layers that lack full attention.
  Mixer usual_ = Mixer::windowed;
};

}  // namespace

void read_layer_kinds(const FamilyConfig& config, Model& model) {
  const Model sized = model;
  set_layers(model, LayerListReader{config, sized}.read());
  if (model.experts > 0 || sized.dense_layers != model.layers) return;
  // The model is cut to its leading dense layers, and any layer that a user adds has experts.
  model.dense_layers = sized.dense_layers;
  model.experts = sized.experts;
  model.expert_hidden = sized.expert_hidden;
  model.shared_experts = sized.shared_experts;
  model.shared_feed_forward = sized.shared_feed_forward;
}

}  // namespace astra::workloads
