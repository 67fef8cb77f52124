#include "workloads/transformer/hugging_face.hpp"

#include <algorithm>
#include <array>

namespace astra {
namespace {

enum class ModelFamily : std::uint8_t { llama_like, gpt };

constexpr auto kModelFamilies = std::to_array<Named<ModelFamily>>({
    {"llama", ModelFamily::llama_like},
    {"mistral", ModelFamily::llama_like},
    {"mixtral", ModelFamily::llama_like},
    {"qwen2", ModelFamily::llama_like},
    {"qwen3", ModelFamily::llama_like},
    {"qwen3_moe", ModelFamily::llama_like},
    {"deepseek_v2", ModelFamily::llama_like},
    {"deepseek_v3", ModelFamily::llama_like},
    {"gpt2", ModelFamily::gpt},
});

/// Their keys, and ours. Of two for one of ours, the later wins.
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

/// Null stands for the default in these files.
const Value* config_entry(const Value& config, std::string_view key) {
  const Value* entry = config.find(key);
  return entry != nullptr && entry->kind != Value::Kind::null ? entry : nullptr;
}

constexpr std::string_view kLayoutHint =
    "only leading dense layers are modelled; write a model file";

void read_dense_layers(const Value& config, Model& model) {
  const Value* dense = config_entry(config, "mlp_only_layers");
  if (dense == nullptr) return;
  std::uint32_t count = 0;
  for (const Value* layer : dense->items()) {
    if (parse_number(layer->field()) == count++) continue;
    throw InputError{dense->where(), "mlp_only_layers puts experts in some layers only",
                     kLayoutHint};
  }
  model.dense_layers = std::max(model.dense_layers, count);
}

void refuse_other_layouts(const Value& config, const Model& model) {
  for (const char* key : {"decoder_sparse_step", "moe_layer_freq"}) {
    const Value* step = config_entry(config, key);
    if (step != nullptr && parse_number(step->field()) != 1) {
      step->field().refuse("puts experts in some layers only", kLayoutHint);
    }
  }
  if (const Value* size = config_entry(config, "v_head_dim");
      size != nullptr && parse_number(size->field()) != model.head_size) {
    size->field().refuse("differs from qk_nope_head_dim", "write a model file with one head_size");
  }
}

void warn_of_omissions(const Value& config, Warnings& warnings) {
  if (const Value* extra = config_entry(config, "num_nextn_predict_layers");
      extra != nullptr && parse_number(extra->field()) > 0) {
    warnings.add(fmt::format(
        "{}: multi-token prediction is left out; --set model.prediction_layers={} trains it too",
        to_string(extra->where()), extra->text));
  }
  const Value* used = config_entry(config, "use_sliding_window");
  if (const Value* window = config_entry(config, "sliding_window");
      window != nullptr && (used == nullptr || parse_flag(used->field()))) {
    warnings.add(fmt::format("{}: the sliding window is ignored; attention spans the sequence",
                             to_string(window->where())));
  }
}

}  // namespace

Model model_from_hugging_face(const Value& config, Warnings& warnings) {
  Model model;
  const std::uint32_t usual_length = model.seq_len;
  if (parse_choice(config.find("model_type")->field(), kModelFamilies) == ModelFamily::gpt) {
    model.tied_embeddings = model.dropout = true;
    model.gated = model.rotary = false;
  }
  for (const auto& [theirs, ours] : kConfigKeys) {
    if (const Value* entry = config_entry(config, theirs)) {
      set_key(model, model_keys(), ours, entry->field());
    }
  }
  // The file gives the longest context, which is reached only at the end of training.
  model.seq_len = std::min(model.seq_len, usual_length);
  read_dense_layers(config, model);
  refuse_other_layouts(config, model);
  warn_of_omissions(config, warnings);
  return model;
}

}  // namespace astra
