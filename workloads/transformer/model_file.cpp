#include "workloads/transformer/model_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/text.hpp"
#include "workloads/launch/launch.hpp"
#include "workloads/transformer/hugging_face.hpp"

namespace astra::workloads {
namespace {

std::vector<std::string_view> model_preset_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : model_presets()) names.push_back(preset.name);
  return names;
}

bool names_a_path(const std::string& workload) {
  std::error_code ignored;
  return std::filesystem::exists(workload, ignored);
}

/// Whether the text has `key`, quoted or not, before a colon.
bool mentions_key(std::string_view text, std::string_view key) {
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const auto next = text.find_first_not_of("\"' \t", at + key.size());
    if (next != std::string_view::npos && text[next] == ':') return true;
  }
  return false;
}

bool starts_like_model(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;  // A pipe is read only once.
  std::string head(std::min(std::filesystem::file_size(path, ignored), std::uintmax_t{1} << 18U),
                   '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(head.data(), std::ssize(head));
  head.resize(static_cast<std::size_t>(file.gcount()));
  // A binary trace may hold any text in its names, but has control bytes too.
  const auto is_control = [](char letter) { return static_cast<unsigned char>(letter) < '\t'; };
  if (std::ranges::any_of(head, is_control)) return false;
  // A profile or a graph may have any keys in its metadata.
  if (mentions_key(head, "traceEvents") || mentions_key(head, "workload_graph")) return false;
  head = fold_case(head);
  constexpr std::array kSigns{"layers", "hidden", "heads", "base", "model_type"};
  return std::ranges::any_of(kSigns, [&](const char* key) { return mentions_key(head, key); });
}

/// Python writes Infinity and NaN into JSON, which has no such numbers. They become strings.
std::string quote_python_numbers(std::string_view text) {
  std::string quoted;
  quoted.reserve(text.size());
  bool in_string = false;
  while (!text.empty()) {
    std::size_t length = in_string && text.front() == '\\' ? 2 : 1;
    // A string never spans lines, so a quote in a comment misleads only until the line's end.
    if (text.front() == '"' || text.front() == '\n') in_string = !in_string && text.front() == '"';
    std::string_view quote;
    for (const std::string_view word : {"Infinity", "-Infinity", "NaN"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    quoted.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  return quoted;
}

Model model_from_preset(const Field& name) {
  const Preset& preset = model_presets()[choose_name(name, model_preset_names())];
  return model_from_document(parse_yaml(preset.text, std::string{preset.name}));
}

constexpr std::array kExpertGroupKeys{"expert_groups", "expert_groups_per_token"};

/// Whoever cuts a model down to a few experts does not mean to keep the groups that came with it.
void drop_unsuited_expert_groups(Model& model, Warnings& warnings) {
  const std::uint32_t open =
      model.expert_groups_per_token > 0 ? model.expert_groups_per_token : model.expert_groups;
  const bool are_suited = model.experts % model.expert_groups == 0 &&
                          open * (model.experts / model.expert_groups) >= model.experts_per_token;
  if (are_suited || model.experts < model.experts_per_token) return;
  warnings.add(
      WarningCode::assumed,
      fmt::format("{}: its {} groups do not suit {} of {} experts a token, so a token may "
                  "go to any expert; model.expert_groups and "
                  "model.expert_groups_per_token give other groups",
                  model.name, model.expert_groups, model.experts_per_token, model.experts));
  model.expert_groups = 1;
  model.expert_groups_per_token = 0;
}

}  // namespace

Model model_from_document(const Value& document) {
  if (const Value* version = document.find("version");
      version != nullptr && parse_number(version->field()) != 1) {
    version->field().refuse("is not a format that this program reads", "it reads version 1");
  }
  Model model;
  if (const Value* base = document.find("base")) {
    model = model_from_preset(base->field());
    model.name.clear();
  }
  for (const Value& entry : document.entries()) {
    if (same_name(entry.key, "version") || same_name(entry.key, "base")) continue;
    if (entry.kind != Value::Kind::list) {
      set_key(model, model_keys(), entry.key, entry.field());
      continue;
    }
    std::string joined;
    for (const Value& item : entry.children) {
      joined.append(joined.empty() ? "" : ",").append(item.field().text);
    }
    set_key(model, model_keys(), entry.key, {joined, entry.key, entry.where()});
  }
  return model;
}

bool is_model(const std::string& workload) {
  if (is_inline_launch(workload)) return true;
  if (names_a_path(workload)) return starts_like_model(workload) || is_launch(workload);
  return std::ranges::any_of(
      model_presets(), [&](const Preset& preset) { return same_name(preset.name, workload); });
}

std::string_view suggest_model(std::string_view workload) {
  const std::vector<std::string_view> names = model_preset_names();
  // A family without its size, such as "mixtral".
  const auto is_of_family = [family = fold_case(workload) + '-'](std::string_view name) {
    return name.starts_with(family);
  };
  const auto member = std::ranges::find_if(names, is_of_family);
  return member != names.end() ? *member : near_miss(workload, names);
}

Model read_model(const std::string& workload, Warnings& warnings) {
  if (is_launch(workload)) {
    Warnings of_settings;  // The warnings were given when the launch's plan was read.
    return read_launch(workload, 0, of_settings).model;
  }
  if (!names_a_path(workload)) return model_from_preset({workload, "model", {}});

  const std::string text = read_text_input(workload, "a model file");
  const bool is_json = looks_like_json(text) && mentions_key(text, "\"model_type");
  const Value document =
      is_json ? parse_json(quote_python_numbers(text), workload) : parse_yaml(text, workload);
  Model model = document.find("model_type") != nullptr ? model_from_hugging_face(document, warnings)
                                                       : model_from_document(document);
  if (model.name.empty()) model.name = workload;
  const auto is_given = [&](const char* key) { return document.find(key) != nullptr; };
  if (std::ranges::none_of(kExpertGroupKeys, is_given))
    drop_unsuited_expert_groups(model, warnings);
  check_model(model, {.file = workload});
  return model;
}

void change_model(Model& model, const std::map<std::string, std::string>& changes,
                  Warnings& warnings) {
  for (const auto& [key, text] : changes) set_key(model, model_keys(), key, {text, key, {}});
  const auto is_changed = [&](const char* key) { return changes.contains(key); };
  if ((is_changed("experts") || is_changed("experts_per_token")) &&
      std::ranges::none_of(kExpertGroupKeys, is_changed)) {
    drop_unsuited_expert_groups(model, warnings);
  }
  check_model(model, {.file = model.name});
}

}  // namespace astra::workloads
