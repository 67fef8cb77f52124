// A study as YAML.

#include <array>
#include <filesystem>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "astra_core/keys/codec.hpp"
#include "astra_core/text.hpp"
#include "search/sweep/inputs.hpp"
#include "search/sweep/study.hpp"

namespace astra::search::sweep {
namespace {

constexpr auto kStudyKeys = std::to_array<std::string_view>({"version", "command", "set", "vary"});

/// A value, as a path from the study's folder if such a file exists. A bare word is a path only as
/// a workload: "ring" is an algorithm, whatever files lie beside the study.
std::string beside_study(const Value& value) {
  const bool may_be_path =
      value.text.find_first_of("./") != std::string::npos || same_name(value.key, "workload");
  const std::string path =
      (std::filesystem::path{value.where().file}.parent_path() / value.text).string();
  return may_be_path && names_files(path) ? path : value.text;
}

std::string flow_scalar(const std::string& text) {
  const bool is_plain = !text.empty() && trim_space(text) == text &&
                        text.find_first_of(",:[]{}#&*!|>'\"%@`?\\\n\t") == std::string::npos;
  return is_plain ? text : fmt::format("{:?}", text);
}

/// A list or a map becomes YAML on one line.
std::string value_text(const Value& value) {
  if (value.kind != Value::Kind::list && value.kind != Value::Kind::map) {
    if (value.field().text.empty()) value.field().refuse("is empty", "give it a value");
    return beside_study(value);
  }
  const bool is_map = value.kind == Value::Kind::map;
  std::string text;
  for (const Value& child : value.children) {
    if (!text.empty()) text += ", ";
    if (is_map) text += flow_scalar(child.key) + ": ";
    text += child.kind == Value::Kind::scalar ? flow_scalar(value_text(child)) : value_text(child);
  }
  return is_map ? '{' + text + '}' : '[' + text + ']';
}

std::vector<Given> read_givens(const Value& map) {
  std::vector<Given> givens;
  givens.reserve(map.children.size());
  for (const Value& entry : map.entries()) {
    givens.push_back({entry.key, value_text(entry), entry.where()});
  }
  return givens;
}

[[noreturn]] void refuse_no_values(const Value& entry) {
  throw InputError{entry.where(), fmt::format("{} has no values", excerpt(entry.key)),
                   "list them, as in [analytical, flow], or give a range such as 64..1024:x2"};
}

Variable read_variable(const Value& entry) {
  if (entry.kind == Value::Kind::scalar && entry.text.find(',') != std::string::npos) {
    entry.field().refuse("is one value, and not a list", "put brackets round the values");
  }
  Variable variable{.name = entry.key, .where = entry.where()};
  for (const Value* item : entry.items()) {
    variable.values.add_value_or_range({value_text(*item), entry.key, item->where()});
  }
  if (variable.values.size() == 0) refuse_no_values(entry);
  return variable;
}

Axis read_together(const Value& map) {
  Axis axis;
  for (const Value& entry : map.entries()) {
    const std::uint64_t size = axis.variables.emplace_back(read_variable(entry)).values.size();
    if (size == axis.size()) continue;
    throw InputError{entry.where(),
                     fmt::format("{} has {} values, and {} has {}", entry.key, size,
                                 axis.variables.front().name, axis.size()),
                     "give names that vary together equally many"};
  }
  if (axis.variables.empty()) refuse_no_values(map);
  return axis;
}

Axis read_cases(const Value& map) {
  Axis axis{.variables = {{.name = map.key, .where = map.where()}}};
  for (const Value& one : map.children) {
    if (one.kind != Value::Kind::map) {
      throw InputError{
          one.where(), fmt::format("case {} of {} has no keys", excerpt(one.key), excerpt(map.key)),
          fmt::format("give a case its flags, as in {{npus: 64}}, or {{}} for none. To vary a key, "
                      "write its name with dots: {}.{}",
                      map.key, one.key)};
    }
    axis.variables.front().values.add(one.key);
    axis.cases.push_back(read_givens(one));
  }
  if (axis.cases.empty()) refuse_no_values(map);
  return axis;
}

std::vector<Axis> read_axes(const Value& vary) {
  std::vector<Axis> axes;
  for (const Value& entry : vary.entries()) {
    if (same_name(entry.key, "together")) {
      if (entry.items().empty()) refuse_no_values(entry);
      for (const Value* group : entry.items()) axes.push_back(read_together(*group));
    } else if (entry.kind == Value::Kind::map) {
      axes.push_back(read_cases(entry));
    } else {
      axes.push_back({.variables = {read_variable(entry)}});
    }
  }
  return axes;
}

std::vector<std::string> read_command(const Value& line) {
  std::vector<std::string> words;
  std::istringstream stream{std::string{line.field().text}};
  for (Value word = line; stream >> word.text;) words.push_back(beside_study(word));
  return words;
}

}  // namespace

Study read_study(const std::string& path) {
  std::string text = read_text(path);
  // Text that is copied from a web page has no-break spaces.
  boost::algorithm::replace_all(text, "\u00a0", " ");
  const Value document = parse_yaml(text, path);
  if (document.kind != Value::Kind::map) {
    throw InputError{{path}, "this is not a study", "a study has the keys command, set and vary"};
  }
  for (const Value& entry : document.children) {
    static_cast<void>(choose_name({entry.key, "key", entry.where()}, kStudyKeys));
  }
  if (const Value* version = document.find("version"); version && !is_word(*version, "1")) {
    version->field().refuse("is not a format that this program reads", "it reads version 1");
  }
  Study study;
  if (const Value* command = document.find("command")) study.command = read_command(*command);
  if (const Value* set = document.find("set")) study.fixed = read_givens(*set);
  if (const Value* vary = document.find("vary")) study.axes = read_axes(*vary);
  return study;
}

}  // namespace astra::search::sweep
