#include "workloads/chakra/group_lists.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/limits.hpp"

namespace astra::workloads {
namespace {

GroupList group_list_of(const Value& members, std::string_view name, const Location& where) {
  GroupList list{.where = where};
  for (const Value* member : members.items()) {
    if (member->kind != Value::Kind::scalar) {
      throw InputError{where, fmt::format("group \"{}\" is not a list of ranks", name),
                       R"(write groups as {"1": [0, 1], "2": [2, 3]})"};
    }
    list.ranks.push_back(
        static_cast<Rank>(parse_integer({member->text, "rank", where}, 0, kMaxNpus - 1)));
  }
  std::vector<Rank> sorted = list.ranks;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw InputError{where, fmt::format("group \"{}\" lists rank {} twice", name, *twice),
                     "list each member once"};
  }
  return list;
}

}  // namespace

GroupLists read_group_file(const std::string& path) {
  const Value document = parse_json(read_text_input(path, "an ASTRA-sim file of groups"), path);
  GroupLists groups;
  for (const Value& entry : document.entries()) {
    if (entry.kind != Value::Kind::list || entry.children.empty()) {
      throw InputError{entry.where(), fmt::format("\"{}\" is not a list of ranks", entry.key),
                       R"(a group file reads like {"1": [0, 1], "2": [2, 3]})"};
    }
    groups[entry.key] = group_list_of(entry, entry.key, entry.where());
  }
  return groups;
}

bool add_recorded_groups(std::string_view inputs, const Location& node, GroupLists& groups) {
  // The JSON is a string in a list, as Python prints it.
  if (!inputs.starts_with("['") || !inputs.substr(2).ends_with("']")) return true;
  std::string list{inputs.substr(2, inputs.size() - 4)};
  const bool is_whole = !list.starts_with("[{") || list.ends_with("}]");
  if (!is_whole) {
    const std::size_t last = list.rfind('}');
    if (last == std::string::npos) return false;
    list.replace(last + 1, std::string::npos, "]");
  }
  const Value document = parse_json(list, to_string(node));
  for (const Value* entry : document.items()) {
    const Value* const name = entry->find("pg_name");
    const Value* const members = entry->find("ranks");
    if (name == nullptr || members == nullptr) continue;
    GroupList& group = groups[name->text] = group_list_of(*members, name->text, node);
    if (const Value* size = entry->find("group_size"); size != nullptr && group.ranks.empty()) {
      group.size =
          static_cast<std::uint32_t>(parse_integer({size->text, "group_size", node}, 0, kMaxNpus));
    }
  }
  return is_whole;
}

}  // namespace astra::workloads
