#include "workloads/transformer/hugging_face.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include "workloads/transformer/family.hpp"
#include "workloads/transformer/family_layers.hpp"

namespace astra::workloads {
namespace {

/// Each key of a config.json with the key of our model that it sets, unless a family `reads` it
/// otherwise. Where two set the same key, the later wins.
constexpr auto kConfigKeys = std::to_array<Named<std::string_view>>({
    {"num_hidden_layers", "layers"},
    {"n_layer", "layers"},
    {"hidden_size", "hidden"},
    {"n_embd", "hidden"},
    {"vocab_size", "vocabulary"},
    {"tie_word_embeddings", "tied_embeddings"},
    {"max_position_embeddings", "seq_len"},
    {"n_positions", "seq_len"},

    {"num_attention_heads", "heads"},
    {"n_head", "heads"},
    {"num_key_value_heads", "kv_heads"},
    {"num_kv_heads", "kv_heads"},
    {"head_dim", "head_size"},
    {"qk_nope_head_dim", "head_size"},
    {"v_head_dim", "value_head_size"},
    {"kv_lora_rank", "kv_rank"},
    {"q_lora_rank", "query_rank"},
    {"qk_rope_head_dim", "position_size"},
    {"sliding_window", "window"},
    {"attention_chunk_size", "window"},
    {"index_topk", "window"},
    {"index_n_heads", "index_heads"},
    {"index_head_dim", "index_size"},

    {"linear_num_value_heads", "state_heads"},
    {"linear_num_heads", "state_heads"},
    {"mamba_num_heads", "state_heads"},
    {"mamba_n_heads", "state_heads"},
    {"num_heads", "state_heads"},
    {"linear_value_head_dim", "state_head_size"},
    {"linear_head_dim", "state_head_size"},
    {"mamba_head_dim", "state_head_size"},
    {"mamba_d_head", "state_head_size"},
    {"linear_num_key_heads", "state_groups"},
    {"mamba_n_groups", "state_groups"},
    {"n_groups", "state_groups"},
    {"linear_key_head_dim", "state_size"},
    {"ssm_state_size", "state_size"},
    {"mamba_d_state", "state_size"},
    {"state_size", "state_size"},
    {"linear_conv_kernel_dim", "convolution"},
    {"mamba_d_conv", "convolution"},
    {"conv_kernel", "convolution"},
    {"mamba_dt_rank", "step_rank"},
    {"time_step_rank", "step_rank"},

    {"intermediate_size", "feed_forward"},
    {"intermediate_size_mlp", "feed_forward"},
    {"ffn_hidden_size", "feed_forward"},
    {"ffn_dim", "feed_forward"},
    {"n_inner", "feed_forward"},
    {"num_local_experts", "experts"},
    {"num_experts", "experts"},
    {"n_routed_experts", "experts"},
    {"moe_num_experts", "experts"},
    {"num_experts_per_tok", "experts_per_token"},
    {"moe_k", "experts_per_token"},
    {"moe_intermediate_size", "expert_feed_forward"},
    {"moe_latent_size", "expert_hidden"},
    {"n_group", "expert_groups"},
    {"topk_group", "expert_groups_per_token"},
    {"n_shared_experts", "shared_experts"},
    {"num_shared_experts", "shared_experts"},
    {"moe_num_shared_experts", "shared_experts"},
    {"first_k_dense_replace", "dense_layers"},
    {"num_dense_layers", "dense_layers"},
    {"moe_layer_start_index", "dense_layers"},
});

/// Biases add up, where any other key is replaced.
void set_model_keys(Model& model, std::span<const Value> entries) {
  for (const Value& entry : entries) {
    const Biases before = model.biases;
    set_key(model, model_keys(), entry.key, entry.field());
    model.biases |= before;
  }
}

bool is_switched_on(const FamilyConfig& config, std::string_view key) {
  const Value* value = config.find(key);
  return value != nullptr && parse_flag(value->field());
}

std::uint32_t config_width(const Value& value) {
  return static_cast<std::uint32_t>(parse_integer(value.field(), 0, kMaxSequence));
}

/// The first of the keys that has a value.
const Value* find_any(const FamilyConfig& config, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const Value* value = config.find(key)) return value;
  }
  return nullptr;
}

void read_sizes(const FamilyConfig& config, Model& model) {
  for (const auto& [theirs, usual] : kConfigKeys) {
    const Value* entry = config.find(theirs);
    // What is "auto" is worked out later. A dense Granite 4 sends its tokens to no experts.
    if (entry == nullptr || entry->text == "auto") continue;
    if (usual == "experts_per_token" && model.experts == 0) continue;
    set_key(model, model_keys(), config.our_key(theirs, usual), entry->field());
  }
  if (model.learned_positions > 0) model.seq_len = model.learned_positions;
  // The file gives the longest context, which is reached only at the end of training.
  model.seq_len = std::min(model.seq_len, Model{}.seq_len);
  if (model.value_head_size == model.head_size) model.value_head_size = 0;
  if (config.find("use_sliding_window") != nullptr &&
      !is_switched_on(config, "use_sliding_window")) {
    model.window = 0;
  }
  if (config.find("multi_query") != nullptr &&
      !is_switched_on(config, "new_decoder_architecture")) {
    model.kv_heads = is_switched_on(config, "multi_query") ? 1 : 0;
  }
}

/// Works out the sizes of Mamba and of linear attention that the file leaves to others.
void complete_state_sizes(const FamilyConfig& config, Model& model) {
  if (std::ranges::none_of(model.mixer_pattern,
                           [](Mixer mixer) { return LayerKind{mixer}.has_state(); })) {
    return;
  }
  if (const Value* kimi = config.find("linear_attn_config")) {
    for (const auto& [theirs, ours] : {std::pair{"num_heads", "state_heads"},
                                       {"head_dim", "state_head_size"},
                                       {"short_conv_kernel_size", "convolution"}}) {
      if (const Value* value = kimi->find(theirs))
        set_key(model, model_keys(), ours, value->field());
    }
  }
  if (const Value* expansion = find_any(config, {"expand", "mamba_expand"})) {
    const Value* given = config.find("mamba_d_ssm");
    const double wide = parse_number(expansion->field()) * model.hidden;
    if (wide > kMaxSequence) expansion->field().refuse("is too large", "Mamba's usual value is 2");
    const std::uint32_t inner =
        given != nullptr ? config_width(*given) : static_cast<std::uint32_t>(wide);
    if (find_any(config, {"time_step_rank", "mamba_dt_rank"}) != nullptr) {
      // The first Mamba has no heads, so any that tensor parallelism can divide will do.
      model.state_heads = std::gcd(inner, 64U);
      if (model.step_rank == 0) model.step_rank = (model.hidden + 15) / 16;
    }
    if (model.state_head_size == 0 && model.state_heads > 0) {
      model.state_head_size = inner / model.state_heads;
    }
  } else if (model.state_size == 0) {  // Keys are like values, or all are like attention's.
    if (config.find("linear_head_dim") != nullptr) {
      model.step_rank = model.state_head_size;
    } else {
      model.state_heads = model.heads;
      model.state_head_size = model.heads > 0 ? model.value_size() : 0;
    }
    model.state_groups = std::max(model.state_heads, 1U);
    model.state_size = model.state_head_size;
  }
  if (model.heads == 0) {
    model.heads = model.state_heads;
    model.head_size = model.state_head_size;
  }
}

void complete_experts(const FamilyConfig& config, Model& model, const Location& where) {
  if (const Value* shared =
          find_any(config, {"shared_expert_intermediate_size",
                            "moe_shared_expert_intermediate_size", "shared_intermediate_size"})) {
    model.shared_experts = config_width(*shared) > 0 ? 1 : 0;
    // Without routed experts, the shared one is the whole feed-forward layer.
    const bool is_whole = model.experts == 0 && config.find("shared_intermediate_size") != nullptr;
    if (model.shared_experts > 0) {
      set_key(model, model_keys(), is_whole ? "feed_forward" : "shared_feed_forward",
              shared->field());
    }
  }
  const Value* method = config.find("topk_method");
  if (model.expert_groups_per_token == 0 || model.expert_groups_per_token == model.expert_groups ||
      (method != nullptr && method->text == "greedy")) {
    model.expert_groups = 1;
    model.expert_groups_per_token = 0;
  }
  if (model.experts > 0 && find_any(config, {"num_experts_per_tok", "moe_k"}) == nullptr) {
    throw InputError{where,
                     "the model has experts, and its family no default for how many a token uses",
                     "add num_experts_per_tok"};
  }
}

void warn_of_defaults(const FamilyConfig& config, const Model& model, const Location& where,
                      Warnings& warnings) {
  std::vector<std::string> defaults;
  for (const auto& [theirs, ours] : kConfigKeys) {
    const Value* entry = config.find(theirs);
    const bool is_of_experts = ours.starts_with("expert") || ours == "shared_experts";
    if (entry == nullptr || config.gives(theirs) || ours == "seq_len" ||
        ours == "tied_embeddings" || (is_of_experts && model.experts == 0) ||
        (ours == "window" && model.window == 0) || (ours == "kv_heads" && model.kv_heads == 0) ||
        (ours.starts_with("expert_groups") && model.expert_groups == 1)) {
      continue;
    }
    defaults.push_back(fmt::format("{} {}", theirs, entry->text));
  }
  if (defaults.empty()) return;
  warnings.add(WarningCode::assumed,
               fmt::format("{}: these keys are absent, and have their family's defaults: {}",
                           where.file, fmt::join(defaults, ", ")));
}

/// A family's default goes with its default heads, and may not suit those that the file gives.
void drop_unsuited_kv_heads(const FamilyConfig& config, Model& model, const Location& where,
                            Warnings& warnings) {
  if (model.kv_heads == 0 || model.latent() || model.heads % model.kv_heads == 0 ||
      config.gives("num_key_value_heads") || config.gives("num_kv_heads")) {
    return;
  }
  warnings.add(WarningCode::assumed,
               fmt::format("{}: {} heads do not divide among the family's default of {} KV heads, "
                           "so each has its own; num_key_value_heads gives another number",
                           where.file, model.heads, model.kv_heads));
  model.kv_heads = 0;
}

void warn_of_what_is_left_out(const FamilyConfig& config, Warnings& warnings) {
  constexpr std::string_view kKey = "num_nextn_predict_layers";
  const Value* extra = config.find(kKey);
  if (extra != nullptr && config.gives(kKey) && parse_number(extra->field()) > 0) {
    warnings.add(WarningCode::simplified,
                 fmt::format("{}: multi-token prediction is left out; --set "
                             "model.prediction_layers={} trains it too",
                             to_string(extra->where()), extra->text));
  }
  const Value* indexers = config.find("indexer_types");
  if (indexers != nullptr && std::ranges::count(indexers->children, "shared", &Value::text) > 0) {
    warnings.add(WarningCode::simplified,
                 fmt::format("{}: layers that share an indexer are simulated with one each",
                             to_string(indexers->where())));
  }
}

}  // namespace

Model model_from_hugging_face(const Value& document, Warnings& warnings) {
  const FamilyConfig config{document, warnings};
  const Location where{document.where().file};
  Model model;
  set_model_keys(model, config.fixed_keys());
  for (const Value& key : config.switches()) {
    if (is_switched_on(config, key.key)) set_model_keys(model, key.children);
  }
  read_sizes(config, model);
  complete_state_sizes(config, model);
  complete_experts(config, model, where);
  read_layer_kinds(config, model);
  drop_unsuited_kv_heads(config, model, where, warnings);
  warn_of_defaults(config, model, where, warnings);
  warn_of_what_is_left_out(config, warnings);
  return model;
}

}  // namespace astra::workloads
