#include "astra_core/io/document.hpp"

#include <fmt/core.h>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra {
namespace {

[[noreturn]] void refuse_value_kind(const Value& value, std::string_view hint) {
  std::string found = "has no value";
  if (value.kind == Value::Kind::scalar) found = "is just " + excerpt(value.text);
  if (value.kind == Value::Kind::list) found = "is a list";
  if (value.kind == Value::Kind::map) found = "has keys of its own";
  const std::string name = value.key.empty() ? "the content" : excerpt(value.key);
  throw InputError{value.where(), fmt::format("{} {}", name, found), hint};
}

}  // namespace

Location Value::where() const { return {file ? *file : std::string{}, line}; }

Field Value::field() const {
  if (kind != Kind::scalar) refuse_value_kind(*this, "give it a single value");
  return {text, key, where()};
}

std::vector<const Value*> Value::items() const {
  if (kind == Kind::scalar || kind == Kind::map) return {this};
  std::vector<const Value*> elements;
  elements.reserve(children.size());
  for (const Value& child : children) elements.push_back(&child);
  return elements;
}

const std::vector<Value>& Value::entries() const {
  if (kind == Kind::scalar || kind == Kind::list) {
    refuse_value_kind(*this, "give it keys with values, each written as \"name: value\"");
  }
  return children;
}

const Value* Value::find(std::string_view name) const {
  if (kind != Kind::map) return nullptr;
  const Value* found = nullptr;
  for (const Value& entry : children) {
    if (!same_name(entry.key, name)) continue;
    if (found != nullptr) {
      throw InputError{entry.where(),
                       fmt::format("key {} repeats {}", excerpt(entry.key), excerpt(found->key)),
                       fmt::format("keep either this one or the one on line {}", found->line)};
    }
    found = &entry;
  }
  return found;
}

}  // namespace astra
