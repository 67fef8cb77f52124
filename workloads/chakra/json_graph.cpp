#include "workloads/chakra/json_graph.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/text.hpp"
#include "workloads/chakra/append_record.hpp"
#include "workloads/chakra/trace.pb.h"
#include "workloads/chakra/vocabulary.hpp"
#include "workloads/kineto/json_scan.hpp"

namespace astra::workloads {
namespace {

// Each name stands at its number in Chakra's schema.
constexpr auto kJsonNodeTypes = std::to_array<std::string_view>(
    {"INVALID_NODE", "METADATA_NODE", "MEM_LOAD_NODE", "MEM_STORE_NODE", "COMP_NODE",
     "COMM_SEND_NODE", "COMM_RECV_NODE", "COMM_COLL_NODE"});
constexpr auto kJsonCollectives = std::to_array<std::string_view>(
    {"ALL_REDUCE", "REDUCE", "ALL_GATHER", "GATHER", "SCATTER", "BROADCAST", "ALL_TO_ALL",
     "REDUCE_SCATTER", "REDUCE_SCATTER_BLOCK", "BARRIER"});
/// The keys of a node that are no attributes, in both forms.
constexpr auto kJsonNodeKeys = std::to_array<std::string_view>(
    {"Id", "Name", "NodeType", "type", "runtime", "duration_micros", "start_time_micros",
     "data_deps", "ctrl_deps", "inputs", "outputs", "attr", "comm_priority", "tid"});

std::int64_t json_choice(const Value& value, std::span<const std::string_view> names) {
  const Field field = value.field();
  return field.text.find_first_not_of("0123456789") == std::string_view::npos
             ? parse_integer(field, 0, std::ssize(names) - 1)
             : static_cast<std::int64_t>(choose_name(field, names));
}

std::uint64_t json_count(const Value& value) {
  return static_cast<std::uint64_t>(parse_integer(value.field(), 0, INT64_MAX));
}

void set_json_attribute(chakra::Attribute& attribute, TraceAttribute which, const Value& value) {
  using enum TraceAttribute;
  attribute.mutable_name()->assign(name_of(which, kTraceAttributes));
  // The binary form's lists are printed as {"values": [...]}.
  const Value* const inner = value.kind == Value::Kind::map ? value.find("values") : nullptr;
  if (which == dimensions) {
    chakra::BoolList& list = *attribute.mutable_bool_list();
    for (const Value* item : (inner != nullptr ? *inner : value).items()) {
      list.add_values(parse_flag(item->field()));
    }
  } else if (which == sent_bytes) {
    chakra::Int64List& list = *attribute.mutable_int64_list();
    for (const Value* item : (inner != nullptr ? *inner : value).items()) {
      list.add_values(parse_size(item->field()).count);
    }
  } else if (which == group || which == group_number || which == axis || which == replay) {
    attribute.mutable_string_val()->assign(value.field().text);
  } else if (which == collective) {
    attribute.set_int64_val(json_choice(value, kJsonCollectives));
  } else if (which == size || which == tensor_size) {
    attribute.set_int64_val(parse_size(value.field()).count);
  } else if (which == operations || which == exact_operations) {
    attribute.set_double_val(parse_number(value.field()));
  } else if (which == on_cpu || which == wait || which == transfer || which == concurrent ||
             which == follows_dimensions) {
    attribute.set_bool_val(parse_flag(value.field()));
  } else {
    attribute.set_int64_val(parse_integer(value.field(), INT32_MIN, INT64_MAX));
  }
}

void add_json_attribute(chakra::Node& message, std::string_view name, const Value& value) {
  for (const auto& [known, which] : kTraceAttributes) {
    if (same_name(known, name)) set_json_attribute(*message.add_attr(), which, value);
  }
}

/// A misspelt key would quietly lose an edge or a time. Other keys are the writer's own.
void refuse_misspelt_key(const Value& entry) {
  std::vector<std::string_view> known{kJsonNodeKeys.begin(), kJsonNodeKeys.end()};
  for (const auto& attribute : kTraceAttributes) known.push_back(attribute.name);
  if (std::ranges::any_of(known, [&](auto key) { return same_name(key, entry.key); })) return;
  const std::string_view meant = near_miss(entry.key, known);
  if (meant.empty()) return;
  throw InputError{entry.where(), fmt::format("a node has the unknown key {}", excerpt(entry.key)),
                   fmt::format("did you mean {}?", meant)};
}

chakra::Node json_node(const Value& node) {
  chakra::Node message;
  Time duration{};
  for (const Value& entry : node.entries()) {
    const auto is = [&](std::string_view key) { return same_name(entry.key, key); };
    if (is("id")) {
      message.set_id(json_count(entry));
    } else if (is("name")) {
      message.mutable_name()->assign(entry.field().text);
    } else if (is("NodeType") || is("type")) {
      message.set_type(static_cast<std::uint64_t>(json_choice(entry, kJsonNodeTypes)));
    } else if (is("runtime") || is("duration_micros")) {
      duration = parse_time_in(entry.field(), 1us);
    } else if (is("start_time_micros")) {
      message.set_start_time_micros(json_count(entry));
    } else if (is("data_deps")) {
      for (const Value* parent : entry.items()) message.add_data_deps(json_count(*parent));
    } else if (is("ctrl_deps")) {
      for (const Value* parent : entry.items()) message.add_ctrl_deps(json_count(*parent));
    } else if (is("inputs")) {
      const Value* const values = entry.kind == Value::Kind::map ? entry.find("values") : nullptr;
      if (values != nullptr) message.mutable_inputs()->set_values(values->text);
    } else if (is("attr")) {
      for (const Value* attribute : entry.items()) {
        const Value* const name = attribute->find("name");
        const auto value = std::ranges::find_if(attribute->children, [](const Value& field) {
          return field.key.ends_with("Val") || field.key.ends_with("List");
        });
        if (name == nullptr || value == attribute->children.end()) continue;
        add_json_attribute(message, name->text, *value);
      }
    } else {
      refuse_misspelt_key(entry);
      add_json_attribute(message, entry.key, entry);
    }
  }
  // The duration may have a fraction. This attribute comes last, so that an exact duration that was
  // given counts instead.
  chakra::Attribute& exact = *message.add_attr();
  exact.mutable_name()->assign(name_of(TraceAttribute::exact_duration, kTraceAttributes));
  exact.set_int64_val(duration.count());
  return message;
}

void append_feeder_nodes(std::string& records, const Value& graph) {
  for (const Value* node : graph.items()) {
    for (const std::string_view key : {"Id", "NodeType"}) {
      if (node->find(key) != nullptr) continue;
      throw InputError{node->where(), fmt::format("a node has no {}", key),
                       R"(a node reads like {"Id": 1, "NodeType": "COMP_NODE", "runtime": 10})"};
    }
    append_record(records, json_node(*node));
  }
}

}  // namespace

bool looks_like_json_graph(std::string_view head) {
  head = head.substr(head.starts_with("\xef\xbb\xbf") ? 3 : 0, std::size_t{64} << 10U);
  if (!looks_like_json(head)) return false;
  const std::string text = fold_case(head);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  return has("\"workload_graph\"") || (has("}{") && has("_node\""));
}

std::string records_of_json_graph(std::string bytes, const std::string& path) {
  std::string text = decode_text(std::move(bytes), path);
  std::string records;
  chakra::Header header;
  header.set_version("0.0.4");
  append_record(records, header);
  if (fold_case(text).find("\"workload_graph\"") != std::string::npos) {
    const Value document = parse_json(text, path);
    const Value* const graph = document.find("workload_graph");
    if (graph == nullptr) {
      throw InputError{{path}, "workload_graph is not at the top of the file", "move it there"};
    }
    append_feeder_nodes(records, *graph);
    return records;
  }
  // The header and the nodes follow each other with nothing between them.
  for (std::size_t at = 0; !trim_space(std::string_view{text}.substr(at)).empty();) {
    const auto marks = kineto::scan_and_mend(std::span{text}.subspan(at));
    const std::size_t size = marks.empty() ? text.size() - at : marks.back() + 1;
    const Value object = parse_json(std::string_view{text}.substr(at, size),
                                    fmt::format("{}, from byte {}", path, at));
    if (at > 0) append_record(records, json_node(object));
    at += size;
  }
  return records;
}

}  // namespace astra::workloads
