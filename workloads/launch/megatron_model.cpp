// The model that Megatron's arguments describe.

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "workloads/launch/megatron.hpp"
#include "workloads/transformer/layer_patterns.hpp"

namespace astra::workloads {
namespace {

/// Reads a Python list of zeros and ones that may be built with + and *: "([0]*3+[1]*58)".
class PythonList {
 public:
  explicit PythonList(const Field& field) : field_{field}, rest_{field.text} {}

  std::vector<bool> read() && {
    std::vector<bool> list = sum(0);
    if (!trim_space(rest_).empty()) refuse();
    return list;
  }

 private:
  [[noreturn]] void refuse() const {
    field_.refuse("is neither a number nor a list of zeros and ones for the layers",
                  "write it like 2, [0,1,0,1] or [0]*3+[1]*58");
  }
  bool take(char letter) {
    rest_ = trim_space(rest_);
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  std::size_t number(std::int64_t most) {
    rest_ = trim_space(rest_);
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    if (digits.empty()) refuse();
    rest_.remove_prefix(digits.size());
    return static_cast<std::size_t>(parse_integer({digits, field_.name, field_.where}, 0, most));
  }
  void append(std::vector<bool>& list, const std::vector<bool>& more) const {
    list.insert(list.end(), more.begin(), more.end());
    if (list.size() > kMaxLayers) refuse();
  }
  std::vector<bool> product(int depth) {
    constexpr int kDeepest = 16;
    std::vector<bool> list;
    if (depth < kDeepest && take('(')) {
      list = sum(depth + 1);
      if (!take(')')) refuse();
    } else {
      if (!take('[')) refuse();
      for (; !take(']'); take(',')) list.push_back(number(1) == 1);
    }
    while (take('*')) {
      const std::vector<bool> once = std::exchange(list, {});
      for (std::size_t times = number(kMaxLayers); times > 0; --times) append(list, once);
    }
    return list;
  }
  std::vector<bool> sum(int depth) {
    std::vector<bool> list = product(depth);
    while (take('+')) append(list, product(depth));
    return list;
  }

  const Field& field_;
  std::string_view rest_;
};

/// Whether each layer is marked, by a Python list or else by `by_period(layer, period)`.
std::vector<bool> layers_marked(const Value& value, std::uint32_t layers, const auto& by_period) {
  std::string text;
  for (const Value* word : value.items()) text += word->text;
  const Field field{text, value.key, value.where()};
  if (text.find('[') == std::string::npos) {
    const auto period = static_cast<std::uint32_t>(parse_integer(field, 1, kMaxLayers));
    std::vector<bool> marked(layers);
    for (std::uint32_t layer = 0; layer < layers; ++layer) marked[layer] = by_period(layer, period);
    return marked;
  }
  std::vector<bool> marked = PythonList{field}.read();
  if (marked.size() != layers) {
    field.refuse(fmt::format("lists {} layers, and the model has {}", marked.size(), layers),
                 "give one entry for each layer");
  }
  return marked;
}

std::vector<LayerKind> megatron_layers(const LaunchArguments& arguments, const Model& model) {
  const auto but_the_last = [](std::uint32_t layer, std::uint32_t period) {
    return (layer + 1) % period != 0;
  };
  std::vector<LayerKind> layers = list_layers(model);
  const std::string_view variant = arguments.text("experimental_attention_variant");
  if (variant == "dsa") {
    for (LayerKind& layer : layers) layer.mixer = Mixer::sparse;
  } else if (const Value* skipped = arguments.find("window_attn_skip_freq")) {
    const std::vector<bool> windowed = layers_marked(*skipped, model.layers, but_the_last);
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (!windowed[layer]) layers[layer].mixer = Mixer::full;
    }
  }
  if (!variant.empty() && variant != "dsa") {
    const std::vector<bool> linear =
        layers_marked(arguments.required("linear_attention_freq"), model.layers, but_the_last);
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (linear[layer]) layers[layer].mixer = Mixer::linear;
    }
  }
  if (model.experts == 0) return layers;
  const std::vector<bool> sparse =
      layers_marked(arguments.required("moe_layer_freq"), model.layers,
                    [](std::uint32_t layer, std::uint32_t period) { return layer % period == 0; });
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (!sparse[layer]) layers[layer].feed_forward = FeedForward::dense;
  }
  return layers;
}

/// Bars part the pattern's chunks, and a slash begins each prediction layer.
std::vector<LayerKind> hybrid_layers(const Field& pattern, Model& model) {
  std::vector<LayerKind> layers;
  for (const char letter : pattern.text.substr(0, pattern.text.find('/'))) {
    if (letter != '|') layers.push_back(layer_of_letter(letter, pattern));
    if (letter == 'E' && model.experts == 0) pattern.refuse("has experts", "add --num-experts");
  }
  if (layers.empty() || layers.size() > kMaxLayers) {
    pattern.refuse(fmt::format("has {} layers", layers.size()),
                   fmt::format("a model has from 1 to {}", kMaxLayers));
  }
  if (const auto depths = std::ranges::count(pattern.text, '/'); depths > 0) {
    set_key(model, model_keys(), "prediction_layers",
            {std::to_string(depths), pattern.name, pattern.where});
  }
  return layers;
}

void read_megatron_attention(const LaunchArguments& arguments, Model& model) {
  const std::string_view positions = arguments.text("position_embedding_type");
  const bool is_latent =
      arguments.flag("multi_latent_attention") ||
      arguments.text("hybrid_layer_pattern").find_first_of("+D") != std::string::npos;
  model.rotary = is_latent || arguments.flag("use_rotary_position_embeddings") ||
                 positions.ends_with("rope") || positions == "yarn" || positions == "rotary";
  if (!model.rotary && positions == "learned_absolute" &&
      arguments.flag("add_position_embedding")) {
    arguments.read_into(model, "learned_positions", "max_position_embeddings");
  }
  model.gated_attention = arguments.flag("attention_output_gate");
  if (is_latent) {
    arguments.read_into(model, "kv_rank", "kv_lora_rank");
    arguments.read_into(model, "query_rank", "q_lora_rank");
    arguments.read_into(model, "head_size", "qk_head_dim");
    arguments.read_into(model, "position_size", "qk_pos_emb_head_dim");
    arguments.read_into(model, "value_head_size", "v_head_dim");
  } else {
    model.qk_norm = arguments.flag("qk_layernorm") || arguments.flag("qk_l2_norm");
    arguments.read_into(model, "head_size", "kv_channels");
    arguments.read_into(model, "kv_heads", "num_key_value_heads");
    if (arguments.flag("group_query_attention"))
      arguments.read_into(model, "kv_heads", "num_query_groups");
  }
  // The window counts the keys before the query's own, and -1 is all of them.
  if (const auto window = arguments.words("window_size");
      !window.empty() && window.front() != "-1") {
    const Value& value = arguments.required("window_size");
    model.window = 1 + static_cast<std::uint32_t>(parse_integer(
                           {window.front(), value.key, value.where()}, 0, kMaxSequence - 1));
  }
}

void read_megatron_mixer_sizes(const LaunchArguments& arguments, std::span<const LayerKind> layers,
                               Model& model) {
  const auto has = [&](Mixer mixer) {
    return std::ranges::count(layers, mixer, &LayerKind::mixer) > 0;
  };
  if (has(Mixer::sparse)) {
    set_key(model, model_keys(), "window", arguments.required("dsa_indexer_topk").field());
    set_key(model, model_keys(), "index_heads", arguments.required("dsa_indexer_n_heads").field());
    set_key(model, model_keys(), "index_size", arguments.required("dsa_indexer_head_dim").field());
  }
  if (has(Mixer::linear) && has(Mixer::mamba)) {
    arguments.required("hybrid_layer_pattern")
        .field()
        .refuse("has both Mamba and linear attention", "astra models one of them in a model");
  }
  if (has(Mixer::linear)) {
    arguments.read_into(model, "state_heads", "linear_num_value_heads");
    arguments.read_into(model, "state_head_size", "linear_value_head_dim");
    arguments.read_into(model, "state_groups", "linear_num_key_heads");
    arguments.read_into(model, "state_size", "linear_key_head_dim");
    arguments.read_into(model, "convolution", "linear_conv_kernel_dim");
  }
  if (has(Mixer::mamba)) {
    model.state_heads = 2 * model.hidden / *arguments.count("mamba_head_dim");
    arguments.read_into(model, "state_heads", "mamba_num_heads");
    arguments.read_into(model, "state_head_size", "mamba_head_dim");
    arguments.read_into(model, "state_groups", "mamba_num_groups");
    arguments.read_into(model, "state_size", "mamba_state_dim");
  }
}

void read_megatron_feed_forward(const LaunchArguments& arguments, Model& model) {
  const bool is_swiglu = arguments.flag("swiglu");
  model.gated = is_swiglu || arguments.flag("quick_geglu");
  if (is_swiglu) model.feed_forward = 4 * model.hidden * 2 / 3 / 64 * 64;
  arguments.read_into(model, "feed_forward", "ffn_hidden_size");
  // Megatron-DeepSpeed gives a dense model a list with one expert.
  if (arguments.text("num_experts") == "[1]") return;
  arguments.read_into(model, "experts", "num_experts");
  if (model.experts == 0) return;
  arguments.read_into(model, "experts_per_token", "moe_router_topk");
  arguments.read_into(model, "expert_feed_forward", "moe_ffn_hidden_size");
  arguments.read_into(model, "expert_hidden", "moe_latent_size");
  arguments.read_into(model, "shared_feed_forward", "moe_shared_expert_intermediate_size");
  model.shared_experts = model.shared_feed_forward > 0 ? 1 : 0;
  if (arguments.gives("moe_router_group_topk")) {
    set_key(model, model_keys(), "expert_groups",
            arguments.required("moe_router_num_groups").field());
    arguments.read_into(model, "expert_groups_per_token", "moe_router_group_topk");
  }
}

/// The vocabulary of a well-known tokenizer, by its name.
std::optional<std::uint32_t> guess_vocabulary(const LaunchArguments& arguments,
                                              Warnings& warnings) {
  for (const char* argument : {"tokenizer_type", "tokenizer_model", "vocab_file"}) {
    std::string name = fold_case(arguments.text(argument));
    // Megatron's own examples give GPT-2's file of words without a tokenizer's type.
    if (name.ends_with("vocab.json") && !arguments.gives("tokenizer_type")) name += "gpt2";
    std::erase_if(name,
                  [](char letter) { return letter == '-' || letter == '_' || letter == '.'; });
    for (const Value& known : arguments.table().find("vocabularies")->children) {
      if (name.find(known.key) == std::string::npos) continue;
      warnings.add(WarningCode::assumed,
                   fmt::format("{}: the vocabulary is taken to be {} before padding, as the "
                               "tokenizer's name suggests; --set model.vocabulary gives another",
                               to_string(arguments.required(argument).where()), known.text));
      return static_cast<std::uint32_t>(parse_integer(known.field(), 1, kMaxSequence));
    }
  }
  return std::nullopt;
}

void read_megatron_vocabulary(const LaunchArguments& arguments, Model& model, Warnings& warnings) {
  arguments.read_into(model, "vocabulary", "padded_vocab_size");
  if (model.vocabulary > 0) return;
  std::optional<std::uint32_t> tokens = arguments.count("vocab_size");
  if (!tokens) tokens = guess_vocabulary(arguments, warnings);
  if (!tokens) return;
  std::int64_t padded = std::int64_t{*tokens} + *arguments.count("vocab_extra_ids", 0);
  if (arguments.flag("pad_vocab_size")) {
    const std::int64_t unit = std::int64_t{*arguments.count("make_vocab_size_divisible_by")} *
                              *arguments.count("tensor_model_parallel_size");
    padded = (padded + unit - 1) / unit * unit;
  }
  set_key(model, model_keys(), "vocabulary",
          {std::to_string(padded), "the padded vocabulary", arguments.where()});
}

}  // namespace

Model read_megatron_model(const LaunchArguments& arguments, Warnings& warnings) {
  Model model{.name = arguments.where().file};
  const Value* pattern = arguments.find("hybrid_layer_pattern");
  if (pattern == nullptr) {
    const char* layers =
        arguments.gives("encoder_num_layers") ? "encoder_num_layers" : "num_layers";
    set_key(model, model_keys(), "layers", arguments.required(layers).field());
  }
  set_key(model, model_keys(), "hidden", arguments.required("hidden_size").field());
  set_key(model, model_keys(), "heads", arguments.required("num_attention_heads").field());
  arguments.read_into(model, "prediction_layers", "mtp_num_layers");
  model.tied_embeddings = !arguments.flag("untie_embeddings_and_output_weights");
  model.dropout = parse_number(arguments.required("hidden_dropout").field()) > 0 ||
                  parse_number(arguments.required("attention_dropout").field()) > 0;
  if (arguments.flag("add_bias_linear")) model.biases = kAllBiases & ~kNormBiases;
  if (arguments.flag("add_qkv_bias")) model.biases |= kQkvBiases;
  if (same_name(arguments.text("normalization"), "LayerNorm")) model.biases |= kNormBiases;
  read_megatron_vocabulary(arguments, model, warnings);
  read_megatron_attention(arguments, model);
  read_megatron_feed_forward(arguments, model);
  const std::vector<LayerKind> layers = pattern != nullptr ? hybrid_layers(pattern->field(), model)
                                                           : megatron_layers(arguments, model);
  read_megatron_mixer_sizes(arguments, layers, model);
  set_layers(model, layers);
  return model;
}

}  // namespace astra::workloads
