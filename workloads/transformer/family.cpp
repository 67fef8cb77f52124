#include "workloads/transformer/family.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

/// A key with one of these words in it may change the weights or the arithmetic.
constexpr auto kShapeWords = std::to_array<std::string_view>(
    {"attention", "attn",   "blocks",  "conv",   "dense",  "depth",        "dim",
     "embd",      "expert", "experts", "ff",     "ffn",    "gated",        "glu",
     "head",      "heads",  "hidden",  "index",  "inner",  "intermediate", "kv",
     "latent",    "layer",  "layers",  "linear", "lora",   "mamba",        "mla",
     "mlp",       "moe",    "mtp",     "rank",   "shared", "sparse",       "ssm",
     "tie",       "topk",   "vocab",   "width",  "window", "encoder"});

/// A key with one of these words is harmless all the same: it sets a constant, a small vector, or
/// how the code runs.
constexpr auto kDetailWords = std::to_array<std::string_view>(
    {"act",     "activation",  "alpha", "bias",   "cache",          "coef", "dropout", "dtype",
     "eps",     "epsilon",     "flash", "id",     "implementation", "init", "jitter",  "loss",
     "method",  "multiplier",  "norm",  "output", "pdrop",          "rope", "scalar",  "scale",
     "scaling", "softcapping", "token", "upcast", "multipliers"});

/// Harmless keys, which are also in the files of families that do not use them.
constexpr auto kDetailKeys = std::to_array<std::string_view>(
    {"max_window_layers", "sliding_window_pattern", "topk_method", "chunk_size"});

/// Where a model that also sees or hears keeps its language model.
constexpr std::array kLanguageModelKeys{"text_config", "llm_config", "language_config"};
constexpr auto kOtherSenses =
    std::to_array<std::string_view>({"vision", "audio", "image", "video"});

bool has_word_among(std::string_view key, std::span<const std::string_view> words) {
  const std::string parted = '_' + fold_case(key) + '_';
  return std::ranges::any_of(words, [&](std::string_view word) {
    return parted.find(fmt::format("_{}_", word)) != std::string::npos;
  });
}

/// Files that transformers saves list many parts that the model does not have.
bool is_turned_off(const Value& entry) {
  return entry.kind == Value::Kind::scalar ? same_name(entry.text, "false")
                                           : entry.children.empty();
}

bool lists_only_plain_attention(const Value& entry) {
  return same_name(entry.key, "layer_types") &&
         std::ranges::all_of(entry.children, [](const Value& type) {
           return type.text == "full_attention" || type.text == "sliding_attention";
         });
}

bool is_key_of_some_family(std::string_view key) {
  return std::ranges::any_of(model_families(), [&](const Preset& family) {
    return family.text.find(fmt::format("\n  {}:", fold_case(key))) != std::string_view::npos;
  });
}

/// Finds a family. The nearest name would be of another family, and never what was meant, so the
/// error suggests none.
const Preset& family_named(const Field& type) {
  std::vector<std::string_view> names;
  std::string_view name = type.text;
  if (name.ends_with("_text")) name.remove_suffix(std::string_view{"_text"}.size());
  for (const Preset& family : model_families()) {
    if (same_name(family.name, name)) return family;
    names.push_back(family.name);
  }
  type.refuse("is a family whose keys astra does not know",
              fmt::format("write its shape as a model file, like the one that \"astra inspect "
                          "--preset llama3-8b\" prints; the known families are {}",
                          fmt::join(names, ", ")));
}

}  // namespace

FamilyConfig::FamilyConfig(const Value& document, Warnings& warnings)
    : document_{&document}, config_{&document} {
  for (const char* key : kLanguageModelKeys) {
    const Value* inner = document.find(key);
    if (inner != nullptr && inner->kind == Value::Kind::map) config_ = inner;
  }
  const Value* type = config_->find("model_type");
  if (type == nullptr || type->text.empty()) type = document.find("model_type");
  const Preset& named = family_named(type->field());
  type_ = named.name;
  family_ = parse_yaml(named.text, fmt::format("the defaults of {}", type_));
  if (const Value* other = family_.find("same_as")) {
    family_ = parse_yaml(family_named(other->field()).text, family_.where().file);
  }
  check_other_keys(warnings);
  for (const Value& entry : document.entries()) {
    if (entry.children.empty() || !has_word_among(entry.key, kOtherSenses)) continue;
    warnings.add(WarningCode::simplified,
                 fmt::format("{}: {} is left out, and only the language model is simulated",
                             to_string(entry.where()), entry.key));
  }
}

std::string_view FamilyConfig::our_key(std::string_view theirs, std::string_view usual) const {
  const std::span<const Value> others = section("reads");
  const auto found = std::ranges::find(others, theirs, &Value::key);
  return found == others.end() ? usual : std::string_view{found->text};
}

std::span<const Value> FamilyConfig::section(std::string_view name) const {
  const Value* found = family_.find(name);
  return found == nullptr ? std::span<const Value>{} : found->children;
}

const Value* FamilyConfig::given(std::string_view key) const {
  const Value* found = config_->find(key);
  for (const Value& alias : section("aliases")) {
    const Value* other = alias.text == key ? config_->find(alias.key) : nullptr;
    if (other == nullptr || (found != nullptr && other->kind == Value::Kind::null)) continue;
    if (found != nullptr && found->kind != Value::Kind::null && found->text != other->text) {
      throw InputError{other->where(),
                       fmt::format("{} and {} are one key, and differ", other->key, found->key),
                       "keep one of them"};
    }
    found = other;
  }
  // The output layer belongs to the whole model, so this may stand outside the language model.
  const Value* outer = key == "tie_word_embeddings" ? document_->find(key) : nullptr;
  if (outer != nullptr && found == nullptr) return outer;
  return found;
}

const Value* FamilyConfig::find(std::string_view key) const {
  const Value* value = family_.find("keys")->find(key);
  if (value != nullptr && gives(key)) value = given(key);
  return value != nullptr && value->kind != Value::Kind::null ? value : nullptr;
}

void FamilyConfig::check_other_keys(Warnings& warnings) const {
  std::vector<std::string_view> known;
  for (const Value& key : section("keys")) known.push_back(key.key);
  for (const Value& alias : section("aliases")) known.push_back(alias.key);
  for (const Value& key : section("derived")) known.push_back(key.text);
  known.insert(known.end(), kDetailKeys.begin(), kDetailKeys.end());
  // With code of its own, a model may obey keys that transformers would pass over.
  const bool has_own_code = document_->find("auto_map") != nullptr;

  for (const Value& entry : config_->entries()) {
    const auto is_it = [&](std::string_view key) { return same_name(key, entry.key); };
    if (std::ranges::any_of(known, is_it) || lists_only_plain_attention(entry) ||
        has_word_among(entry.key, kOtherSenses)) {
      continue;
    }
    const Field key{entry.key, "key", entry.where()};
    const bool is_foreign = is_key_of_some_family(entry.key);
    if (const std::string_view meant = near_miss(entry.key, known); !is_foreign && !meant.empty()) {
      key.refuse("is not known", fmt::format("did you mean \"{}\"?", meant));
    }
    if (is_turned_off(entry) || has_word_among(entry.key, kDetailWords)) continue;
    if (is_foreign && !has_own_code) {
      warnings.add(WarningCode::ignored,
                   fmt::format("{}: a {} model has no {}, so it is not obeyed",
                               to_string(entry.where()), type_, entry.key));
    } else if (is_foreign || has_word_among(entry.key, kShapeWords)) {
      key.refuse(fmt::format("may change the shape of the model, and is no key of {}", type_),
                 fmt::format("delete it if it changes nothing, rename it, or write a model file; "
                             "the family's keys are {}",
                             fmt::join(std::span{known}.first(section("keys").size()), ", ")));
    }
  }
}

}  // namespace astra::workloads
