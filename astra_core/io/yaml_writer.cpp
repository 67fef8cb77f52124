#include "astra_core/io/yaml_writer.hpp"

#include <algorithm>

#include <yaml-cpp/emitter.h>

namespace astra {
namespace {

void emit_yaml(YAML::Emitter& out, const Value& value) {
  using Kind = Value::Kind;
  if (value.kind == Kind::null) {
    out << YAML::Null;
  } else if (value.kind == Kind::scalar) {
    out << value.text;
  } else if (value.kind == Kind::list) {
    const auto is_scalar = [](const Value& item) { return item.kind == Kind::scalar; };
    if (std::ranges::all_of(value.children, is_scalar)) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const Value& item : value.children) emit_yaml(out, item);
    out << YAML::EndSeq;
  } else {
    out << YAML::BeginMap;
    for (const Value& entry : value.children)
      emit_yaml(out << YAML::Key << entry.key << YAML::Value, entry);
    out << YAML::EndMap;
  }
}

}  // namespace

std::string format_yaml(const Value& value) {
  YAML::Emitter out;
  emit_yaml(out, value);
  return std::string{out.c_str()} + '\n';
}

}  // namespace astra
