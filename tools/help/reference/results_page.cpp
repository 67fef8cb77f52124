#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "tools/help/reference/markdown.hpp"
#include "tools/help/reference/pages.hpp"
#include "tools/help/result_keys.hpp"

namespace astra::tools {
namespace {

using ResultKeys = std::vector<ResultKey>;

constexpr auto kKeysOfAll =
    std::to_array<std::string_view>({"schema", "warnings", "warning_codes"});

/// A note for a key that has gone would otherwise stay in its file unseen.
void check_notes(const ResultNotes& notes, const std::set<std::string>& paths,
                 std::string_view whose) {
  for (const ResultNotes::ByPath* entries : {&notes.meanings, &notes.like}) {
    for (const auto& entry : *entries) {
      if (paths.contains(entry.first)) continue;
      throw std::logic_error{
          fmt::format("tools/help/results/ has a note on {} of {}, but no run there gives that key",
                      entry.first, whose)};
    }
  }
}

/// Without the keys of a group that another, which it is `like`, has too.
ResultKeys without_repeats(const ResultKeys& keys, const ResultNotes& notes) {
  const auto repeats = [&](const ResultKey& key, const auto& like) {
    const std::string_view rest = path_within(key.path, like.first);
    return !rest.empty() && std::ranges::any_of(keys, [&](const ResultKey& other) {
      return rest == (like.second.empty() ? other.path : path_within(other.path, like.second));
    });
  };
  ResultKeys kept_keys;
  for (const ResultKey& key : keys) {
    if (std::ranges::none_of(notes.like, [&](const auto& like) { return repeats(key, like); })) {
      kept_keys.push_back(key);
    }
  }
  return kept_keys;
}

/// Names a group's plain keys in the group's own row, in place of a row for each.
ResultKeys with_plain_keys_folded(ResultKeys keys) {
  const auto has_members = [&](const ResultKey& group) {
    return std::ranges::any_of(
        keys, [&](const ResultKey& key) { return !path_within(key.path, group.path).empty(); });
  };
  std::set<std::string> folded;
  for (ResultKey& group : keys) {
    std::vector<std::string> names;
    for (const ResultKey& key : keys) {
      const std::string_view name = path_within(key.path, group.path);
      if (name.empty() || name.find('.') != std::string_view::npos) continue;
      if (key.is_plain && !key.is_shared_group() && !has_members(key)) {
        names.push_back(markdown_code(name));
        folded.insert(key.path);
      }
    }
    if (!names.empty())
      group.meaning += fmt::format(". Its keys include {}", fmt::join(names, ", "));
  }
  std::erase_if(keys, [&](const ResultKey& key) { return folded.contains(key.path); });
  return keys;
}

/// A shared group's key links to its section.
std::string result_table(const ResultKeys& keys) {
  MarkdownRows rows{{"Key", "Unit", "Meaning"}};
  for (const ResultKey& key : keys) {
    const std::string name = markdown_code(key.path);
    rows.push_back({key.is_shared_group() ? markdown_link(name, key.shared_path) : name,
                    markdown_text(key.unit), key.meaning});
  }
  return markdown_table(rows);
}

/// Of a command's keys, those within shared groups, by their paths from those groups on.
ResultKeys shared_part(const ResultKeys& keys) {
  ResultKeys part;
  for (const ResultKey& key : keys) {
    if (key.shared_path.empty()) continue;
    part.push_back({.path = key.shared_path,
                    .unit = key.unit,
                    .meaning = key.meaning,
                    .is_plain = key.is_plain});
  }
  return part;
}

std::string group_sections(const ResultKeys& shared) {
  const ResultNotes& notes = shared_notes();
  std::string text;
  for (const std::string& group : notes.groups) {
    ResultKeys keys = without_repeats(shared, notes);
    std::erase_if(keys, [&](const ResultKey& key) { return path_within(key.path, group).empty(); });
    keys.insert(keys.begin(), {.path = group, .meaning = notes.meanings.at(group)});
    keys = with_plain_keys_folded(std::move(keys));
    text += fmt::format("\n### {}\n\n{}.\n{}", markdown_code(group), keys.front().meaning,
                        result_table({keys.begin() + 1, keys.end()}));
  }
  return text;
}

}  // namespace

std::string results_page() {
  const auto is_of_all = [](const ResultKey& key) {
    return std::ranges::count(kKeysOfAll, key.path) > 0;
  };
  ResultKeys of_all;
  ResultKeys shared;
  std::set<std::string> shared_paths;
  std::vector<std::string> links;
  std::string sections;
  for (const Command& command : all_commands()) {
    const ResultNotes notes = notes_of_command(command.name);
    ResultKeys keys = keys_of_command(command, notes);
    std::set<std::string> paths;
    for (const ResultKey& key : keys) {
      paths.insert(key.path);
      shared_paths.insert(key.shared_path.empty() ? key.path : key.shared_path);
      if (is_of_all(key) && links.empty()) of_all.push_back(key);
    }
    check_notes(notes, paths, command.name);
    merge_keys(shared, shared_part(keys));
    std::erase_if(keys, [&](const ResultKey& key) {
      return is_of_all(key) || (!key.shared_path.empty() && !key.is_shared_group());
    });

    links.push_back(markdown_link(markdown_code(command.name), command.name));
    sections += fmt::format("\n## {}\n", command.name);
    if (!command.main_table.empty()) {
      sections += fmt::format("\nIts main table is {}.\n", markdown_code(command.main_table));
    }
    sections += result_table(with_plain_keys_folded(without_repeats(keys, notes)));
  }
  check_notes(shared_notes(), shared_paths, "the shared keys");
  return fmt::format(
      "# The keys of results\n\nThese are the keys that `--json` prints, and that a result has in "
      "[Python](python.md). In a key, a dot leads into a group, and `[]` into each row of a table. "
      "A key that does not apply to a run is absent or `null`. [Output](output.md#json) explains "
      "the units, and `astra help facts COMMAND` prints the same list.\n\nContents: {}, and the {}."
      "\n\nEvery result has these keys:\n{}{}\n## Shared groups\n\nSeveral commands have these "
      "groups and tables.\n{}",
      fmt::join(links, ", "), markdown_link("shared groups", "Shared groups"), result_table(of_all),
      sections, group_sections(shared));
}

}  // namespace astra::tools
