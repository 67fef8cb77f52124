#include "workloads/launch/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <fnmatch.h>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

const Value* table_entry(const Value& table, std::string_view section, std::string_view name) {
  const std::vector<Value>& entries = table.find(section)->children;
  const auto found = std::ranges::find(entries, name, &Value::key);
  return found == entries.end() ? nullptr : &*found;
}

std::string with_underscores(std::string_view written) {
  std::string name = fold_case(written.substr(written.starts_with("--") ? 2 : 0));
  std::ranges::replace(name, '-', '_');
  return name;
}

struct ArgumentMeaning {
  std::string name;
  bool turns_off = false;
};

ArgumentMeaning meaning_of_argument(const Value& table, std::string_view written) {
  ArgumentMeaning meaning{with_underscores(written)};
  // Only a command line turns a switch off by its name. A log has the switch itself.
  if (written.starts_with("--") && table_entry(table, "not_modelled", meaning.name) == nullptr) {
    meaning.turns_off = meaning.name.find("_no_") != std::string::npos;
    for (const std::string_view prefix : {"no_", "disable_"}) {
      if (!meaning.name.starts_with(prefix)) continue;
      meaning = {meaning.name.substr(prefix.size()), true};
    }
  }
  if (const Value* alias = table_entry(table, "aliases", meaning.name)) meaning.name = alias->text;
  return meaning;
}

bool is_same_argument_value(std::string_view first, std::string_view second) {
  const auto number = [](std::string_view text) {
    double value = 0;
    const char* const end = text.data() + text.size();
    return std::from_chars(text.data(), end, value).ptr == end && !text.empty()
               ? std::optional{value}
               : std::nullopt;
  };
  return same_name(first, second) || (number(first) && number(first) == number(second));
}

/// "--fp8-recipe mxfp8", or a switch's name alone.
std::string describe_argument(const Value& value) {
  const bool is_switch =
      value.key.starts_with("--") && (value.text == "True" || value.text == "False");
  if (is_switch || value.kind != Value::Kind::scalar) return value.key;
  return fmt::format("{} {}", value.key, excerpt(value.text));
}

}  // namespace

const Value& framework_table(std::string_view name) {
  static const std::map<std::string_view, Value> tables = [] {
    std::map<std::string_view, Value> parsed;
    for (const Preset& file : launch_frameworks()) {
      parsed[file.name] = parse_yaml(file.text, fmt::format("the defaults of {}", file.name));
    }
    return parsed;
  }();
  return tables.at(name);
}

LaunchArguments::LaunchArguments(const Value& table, const Value& given)
    : table_{&table}, where_{given.where()} {
  std::map<std::string, std::size_t> places;
  for (Value value : given.children) {
    const ArgumentMeaning meaning = meaning_of_argument(table, value.key);
    if (value.kind == Value::Kind::null) {
      value.kind = Value::Kind::scalar;
      value.text = meaning.turns_off ? "False" : "True";
    }
    if (value.text == "None") value.kind = Value::Kind::null;
    // Python prints "AttnBackend.auto" and "torch.float32".
    for (const std::string_view type : {"AttnBackend.", "PositionEmbeddingType.", "torch."}) {
      if (value.text.starts_with(type)) value.text.erase(0, type.size());
    }
    const auto [place, is_new] = places.try_emplace(meaning.name, given_.size());
    if (is_new) given_.push_back({meaning.name});
    // A log has an old name beside the new one, and only one of them is set.
    if (is_new || (value.kind != Value::Kind::null &&
                   (value.text != "False" || value.key.starts_with("--")))) {
      given_[place->second].value = std::move(value);
    }
  }
}

std::string LaunchArguments::proper_name(const Value& table, std::string_view written) {
  return meaning_of_argument(table, written).name;
}

const Value* LaunchArguments::given(std::string_view name) const {
  const auto found = std::ranges::find(given_, name, &Given::name);
  return found == given_.end() || found->value.kind == Value::Kind::null ? nullptr : &found->value;
}

const Value* LaunchArguments::find(std::string_view name) const {
  const Value* usual = table_entry(*table_, "read", name);
  if (usual == nullptr) throw std::logic_error{fmt::format("{} is not in its table", name)};
  if (const Value* value = given(name)) return value;
  return usual->kind == Value::Kind::null ? nullptr : usual;
}

const Value& LaunchArguments::required(std::string_view name) const {
  if (const Value* value = find(name)) return *value;
  std::string option = fmt::format("--{}", name);
  std::ranges::replace(option, '_', '-');
  throw InputError{where_, fmt::format("the arguments lack {}", option),
                   "add it: Megatron needs it too"};
}

bool LaunchArguments::flag(std::string_view name) const {
  return parse_flag(required(name).field());
}

std::string_view LaunchArguments::text(std::string_view name) const {
  const Value* value = find(name);
  return value == nullptr ? std::string_view{} : value->field().text;
}

std::optional<std::uint32_t> LaunchArguments::count(std::string_view name,
                                                    std::uint32_t least) const {
  const Value* value = find(name);
  if (value == nullptr) return std::nullopt;
  return static_cast<std::uint32_t>(parse_integer(value->field(), least, kMaxBatch));
}

std::vector<std::string> LaunchArguments::words(std::string_view name) const {
  std::vector<std::string> found;
  const Value* list = find(name);
  if (list == nullptr) return found;
  for (const Value* item : list->items()) {
    for (std::string_view rest = item->field().text; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find_first_of("[]()', "));
      if (!word.empty()) found.emplace_back(word);
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
  }
  return found;
}

void LaunchArguments::read_into(Model& model, std::string_view key, std::string_view name) const {
  if (const Value* value = find(name)) set_key(model, model_keys(), key, value->field());
}

void LaunchArguments::leave_out(std::string_view name, std::string_view instead,
                                Warnings& warnings) const {
  const Value* value = given(name);
  const std::string what = value != nullptr ? describe_argument(*value)
                                            : fmt::format("the default {} of {}", name, text(name));
  warnings.add(WarningCode::simplified,
               fmt::format("{}: {} is not modelled; {}",
                           to_string(value != nullptr ? value->where() : where_), what, instead));
}

void LaunchArguments::name_the_rest(bool is_log, Warnings& warnings) const {
  std::vector<std::string_view> known;
  for (const char* section : {"read", "not_modelled", "aliases"}) {
    for (const Value& entry : table_->find(section)->children) known.push_back(entry.key);
  }
  std::vector<std::string> left_out;
  std::vector<std::string> unknown;
  for (const Given& argument : given_) {
    const std::string& name = argument.name;
    const Value& value = argument.value;
    if (value.kind == Value::Kind::null || table_entry(*table_, "read", name) != nullptr) continue;
    if (const Value* usual = table_entry(*table_, "not_modelled", name)) {
      const Value* needed = table_entry(*table_, "only_with", name);
      const Value* beside = needed == nullptr ? &value : given(needed->text);
      if (beside == nullptr || (beside != &value && same_name(beside->text, "false"))) continue;
      const auto is_usual = [&](const Value* one) {
        return is_same_argument_value(one->text, value.text);
      };
      if (std::ranges::none_of(usual->items(), is_usual))
        left_out.push_back(describe_argument(value));
      continue;
    }
    const auto matches = [&](const Value& pattern) {
      return fnmatch(pattern.text.c_str(), name.c_str(), 0) == 0;
    };
    if (is_log || std::ranges::any_of(table_->find("no_effect")->children, matches)) continue;
    if (std::string meant{near_miss(name, known)}; !meant.empty()) {
      if (value.key.starts_with("--")) std::ranges::replace(meant.insert(0, "--"), '_', '-');
      throw InputError{value.where(), fmt::format("{} is not known", excerpt(value.key)),
                       fmt::format("did you mean {}?", meant)};
    }
    unknown.push_back(excerpt(value.key));
  }
  if (!left_out.empty()) {
    warnings.add(WarningCode::simplified,
                 fmt::format("{}: these change the step's time or memory, and are not modelled: {}",
                             where_.file, fmt::join(left_out, ", ")));
  }
  if (!unknown.empty()) {
    warnings.add(WarningCode::ignored,
                 fmt::format("{}: these are not known, so whatever they change is not modelled: {}",
                             where_.file, fmt::join(unknown, ", ")));
  }
}

void add_launch_setting(Value& map, std::string_view key, std::string text, const Location& where) {
  map.children.push_back({.kind = Value::Kind::scalar,
                          .key = std::string{key},
                          .text = std::move(text),
                          .file = std::make_shared<const std::string>(where.file),
                          .line = where.line});
}

void require_division(std::int64_t count, std::string_view what, std::int64_t divisor,
                      const Value& argument) {
  if (count % divisor == 0) return;
  throw InputError{argument.where(),
                   fmt::format("{} {} do not divide by {}, as {} needs", count, what, divisor,
                               describe_argument(argument)),
                   "change it: the framework would refuse this too"};
}

}  // namespace astra::workloads
