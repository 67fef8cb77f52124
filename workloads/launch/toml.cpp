#include "workloads/launch/toml.hpp"

#include <algorithm>
#include <memory>
#include <sstream>

#include <fmt/core.h>
#include <toml++/toml.h>

namespace astra::workloads {
namespace {

/// The library's parser calls itself for each part of a dotted key, without a limit.
constexpr std::ptrdiff_t kMostTomlDots = 2000;

Value value_of_toml(const toml::node& node, const std::string& key, const Value& document) {
  Value value{.kind = Value::Kind::scalar,
              .key = key,
              .file = document.file,
              .line = node.source().begin.line};
  if (const toml::array* list = node.as_array()) {
    value.kind = Value::Kind::list;
    for (const toml::node& item : *list)
      value.children.push_back(value_of_toml(item, key, document));
  } else if (node.is_string()) {
    value.text = node.as_string()->get();
  } else if (node.is_integer()) {
    value.text = std::to_string(node.as_integer()->get());
  } else if (node.is_floating_point()) {
    value.text = fmt::format("{}", node.as_floating_point()->get());
  } else if (node.is_boolean()) {
    value.text = node.as_boolean()->get() ? "true" : "false";
  }
  return value;
}

void flatten_toml(const toml::table& table, const std::string& prefix, Value& document) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string{key.str()};
    if (const toml::table* inner = node.as_table()) {
      flatten_toml(*inner, name + '.', document);
    } else {
      document.children.push_back(value_of_toml(node, name, document));
    }
  }
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& source) {
  if (std::ranges::count(text, '.') > kMostTomlDots) {
    throw InputError{
        {source}, "this is too long for a torchtitan job", "check that it is the right file"};
  }
  Value document{.kind = Value::Kind::map, .file = std::make_shared<const std::string>(source)};
  try {
    flatten_toml(toml::parse(text), "", document);
  } catch (const toml::parse_error& error) {
    throw InputError{{source, error.source().begin.line},
                     fmt::format("is not valid TOML: {}", error.description()),
                     "look here for a missing quote or bracket, or a key that is given twice"};
  }
  std::ranges::stable_sort(document.children, {}, &Value::line);
  return document;
}

std::string change_toml(std::string_view text, const Value& changes) {
  toml::table document = toml::parse(text);
  for (const Value& change : changes.children) {
    const bool removes = change.kind == Value::Kind::null;
    toml::table* table = &document;
    std::string_view key = change.key;
    for (std::size_t dot = 0; table != nullptr && (dot = key.find('.')) != std::string_view::npos;
         key.remove_prefix(dot + 1)) {
      const std::string_view name = key.substr(0, dot);
      if (!removes && !(*table)[name].is_table()) table->insert_or_assign(name, toml::table{});
      table = (*table)[name].as_table();
    }
    if (table == nullptr) continue;
    table->erase(key);
    if (!removes) table->insert(key, *toml::parse("value = " + change.text).get("value"));
  }
  std::ostringstream out;
  out << toml::toml_formatter{document, toml::format_flags::allow_unicode_strings} << '\n';
  return out.str();
}

}  // namespace astra::workloads
