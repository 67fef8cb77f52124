#include "workloads/transformer/hugging_face.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "workloads/transformer/family.hpp"

namespace astra {
namespace {

/// Their keys, and ours. A family has at most one for each of ours.
constexpr auto kConfigKeys = std::to_array<Named<std::string_view>>({
    {"num_hidden_layers", "layers"},
    {"n_layer", "layers"},
    {"hidden_size", "hidden"},
    {"n_embd", "hidden"},
    {"vocab_size", "vocabulary"},
    {"tie_word_embeddings", "tied_embeddings"},
    {"num_attention_heads", "heads"},
    {"n_head", "heads"},
    {"num_key_value_heads", "kv_heads"},
    {"head_dim", "head_size"},
    {"qk_nope_head_dim", "head_size"},
    {"kv_lora_rank", "kv_rank"},
    {"q_lora_rank", "query_rank"},
    {"qk_rope_head_dim", "position_size"},
    {"intermediate_size", "feed_forward"},
    {"n_inner", "feed_forward"},
    {"num_local_experts", "experts"},
    {"num_experts", "experts"},
    {"n_routed_experts", "experts"},
    {"num_experts_per_tok", "experts_per_token"},
    {"moe_intermediate_size", "expert_feed_forward"},
    {"n_shared_experts", "shared_experts"},
    {"first_k_dense_replace", "dense_layers"},
    {"max_position_embeddings", "seq_len"},
    {"n_positions", "seq_len"},
});

constexpr std::string_view kLayoutHint =
    "only leading dense layers are modelled; write a model file";

void read_dense_layers(const FamilyConfig& config, Model& model) {
  // A model that is cut short for a test may end before its experts begin.
  model.dense_layers = std::min(model.dense_layers, model.layers);
  const Value* dense = config.find("mlp_only_layers");
  if (dense == nullptr) return;
  for (const Value* layer : dense->items()) {
    if (parse_number(layer->field()) == model.dense_layers++) continue;
    throw InputError{dense->where(), "mlp_only_layers puts experts in some layers only",
                     kLayoutHint};
  }
}

/// One wide expert that every token uses has the weights and the arithmetic of several narrow ones.
void read_shared_expert(const FamilyConfig& config, Model& model) {
  const Value* width = config.find("shared_expert_intermediate_size");
  if (width == nullptr || model.expert_width() == 0) return;
  const double experts = parse_number(width->field()) / model.expert_width();
  if (experts != std::floor(experts)) {
    width->field().refuse("is no multiple of moe_intermediate_size",
                          "write a model file with the nearest count of shared_experts");
  }
  set_key(model, model_keys(), "shared_experts",
          {fmt::format("{}", experts), "the count of shared experts", width->where()});
}

void refuse_other_layouts(const FamilyConfig& config, const Model& model, const Location& where) {
  for (const char* key : {"decoder_sparse_step", "moe_layer_freq"}) {
    const Value* step = config.find(key);
    if (step != nullptr && parse_number(step->field()) != 1) {
      step->field().refuse("puts experts in some layers only", kLayoutHint);
    }
  }
  if (const Value* size = config.find("v_head_dim");
      size != nullptr && parse_number(size->field()) != model.head_size) {
    throw InputError{where,
                     fmt::format("v_head_dim is {} and qk_nope_head_dim is {}, and they must agree",
                                 size->text, model.head_size),
                     "write a model file with one head_size"};
  }
  if (model.experts > 0 && config.find("num_experts_per_tok") == nullptr) {
    throw InputError{where,
                     "the model has experts, and its family no default for how many a token uses",
                     "add num_experts_per_tok"};
  }
}

/// The list of `layer_types` repeats if it is short, which is how a family's default gives a
/// pattern.
std::uint32_t count_full_attention_layers(const FamilyConfig& config, std::uint32_t layers) {
  const Value* types = config.find("layer_types");
  if (types == nullptr || types->children.empty()) {
    const Value* first = config.find("max_window_layers");
    if (first == nullptr) return 0;
    return static_cast<std::uint32_t>(parse_integer(first->field(), 0, kMaxLayers));
  }
  std::uint32_t count = 0;
  for (std::uint32_t layer = 0; layer < layers; ++layer) {
    const Field type = types->children[layer % types->children.size()].field();
    if (type.text == "full_attention") {
      ++count;
    } else if (type.text != "sliding_attention") {
      type.refuse("is not modelled", "only full_attention and sliding_attention are");
    }
  }
  return count;
}

void read_window(const FamilyConfig& config, Model& model) {
  const std::uint32_t full_layers = count_full_attention_layers(config, model.layers);
  const Value* used = config.find("use_sliding_window");
  const Value* window = config.find("sliding_window");
  if (window == nullptr || (used != nullptr && !parse_flag(used->field()))) return;
  set_key(model, model_keys(), "window", window->field());
  model.full_attention_layers = full_layers;
}

void warn_of_prediction_layers(const FamilyConfig& config, Warnings& warnings) {
  constexpr std::string_view kKey = "num_nextn_predict_layers";
  const Value* extra = config.find(kKey);
  if (extra == nullptr || !config.gives(kKey) || parse_number(extra->field()) == 0) return;
  warnings.add(
      WarningCode::simplified,
      fmt::format(
          "{}: multi-token prediction is left out; --set model.prediction_layers={} trains it too",
          to_string(extra->where()), extra->text));
}

}  // namespace

Model model_from_hugging_face(const Value& document, Warnings& warnings) {
  const FamilyConfig config{document, warnings};
  const Location where{document.where().file};
  Model model;
  const std::uint32_t usual_length = model.seq_len;
  for (const Value& entry : config.fixed_keys()) {
    set_key(model, model_keys(), entry.key, entry.field());
  }
  std::vector<std::string> defaults;
  for (const auto& [theirs, ours] : kConfigKeys) {
    const Value* entry = config.find(theirs);
    if (entry == nullptr) continue;
    set_key(model, model_keys(), ours, entry->field());
    if (!config.gives(theirs) && ours != "seq_len" && ours != "tied_embeddings") {
      defaults.push_back(fmt::format("{} {}", theirs, entry->text));
    }
  }
  if (!defaults.empty()) {
    warnings.add(WarningCode::assumed,
                 fmt::format("{}: these keys are absent, and have their family's defaults: {}",
                             where.file, fmt::join(defaults, ", ")));
  }
  read_dense_layers(config, model);
  read_shared_expert(config, model);
  read_window(config, model);
  refuse_other_layouts(config, model, where);
  warn_of_prediction_layers(config, warnings);
  // The file gives the longest context, which is reached only at the end of training.
  model.seq_len = std::min(model.seq_len, usual_length);
  return model;
}

}  // namespace astra
