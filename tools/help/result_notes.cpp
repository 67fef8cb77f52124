#include "tools/help/result_notes.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

#include <fmt/core.h>

#include "astra_core/io/document.hpp"
#include "astra_core/preset.hpp"

namespace astra::tools {

/// The files in results/.
std::span<const Preset> result_note_files();

namespace {

std::vector<std::string> texts_under(const Value& file, std::string_view key) {
  std::vector<std::string> texts;
  if (const Value* list = file.find(key)) {
    for (const Value& item : list->children) texts.push_back(item.text);
  }
  return texts;
}

ResultNotes::ByPath entries_under(const Value& file, std::string_view key) {
  ResultNotes::ByPath entries;
  if (const Value* map = file.find(key)) {
    for (const Value& entry : map->entries()) entries.emplace(entry.key, entry.text);
  }
  return entries;
}

ResultNotes read_notes(std::string_view name) {
  const auto found = std::ranges::find(result_note_files(), name, &Preset::name);
  if (found == result_note_files().end()) {
    throw std::logic_error{fmt::format("tools/help/results/{}.yml is missing", name)};
  }
  const Value file = parse_yaml(found->text, std::string{name});
  return {.runs = texts_under(file, "runs"),
          .meanings = entries_under(file, "notes"),
          .like = entries_under(file, "like"),
          .more = entries_under(file, "more"),
          .own = texts_under(file, "own"),
          .open = texts_under(file, "open"),
          .groups = texts_under(file, "groups"),
          .files = entries_under(file, "files")};
}

}  // namespace

ResultNotes notes_of_command(std::string_view name) {
  std::string file{name};
  std::ranges::replace(file, ' ', '-');
  return read_notes(file);
}

const ResultNotes& shared_notes() {
  static const ResultNotes notes = read_notes("shared");
  return notes;
}

}  // namespace astra::tools
