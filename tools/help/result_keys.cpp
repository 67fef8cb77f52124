#include "tools/help/result_keys.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "astra_core/io/file.hpp"
#include "astra_core/names.hpp"
#include "tools/report/grid.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {
namespace {

/// A temporary folder with the inputs of the small runs.
class SampleFolder {
 public:
  SampleFolder() {
    std::error_code error;
    path_ = (std::filesystem::temp_directory_path(error) / "astra-XXXXXX").string();
    if (!error && ::mkdtemp(path_.data()) == nullptr) error.assign(errno, std::generic_category());
    if (error) {
      throw InputError{{},
                       "no temporary folder can be made: " + error.message(),
                       "set TMPDIR to a folder that can be written"};
    }
  }
  SampleFolder(const SampleFolder&) = delete;
  SampleFolder& operator=(const SampleFolder&) = delete;
  ~SampleFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  void write_inputs() const {
    for (const auto& [name, text] : shared_notes().files) write_file(path_ + '/' + name, text);
  }

  /// The words of a run, with this folder in place of each leading "@".
  [[nodiscard]] std::vector<std::string> words_of(const std::string& run) const {
    std::vector<std::string> words;
    std::istringstream text{run};
    for (std::string word; text >> word;) {
      words.push_back(word.starts_with("@/") ? path_ + word.substr(1) : word);
    }
    return words;
  }

 private:
  std::string path_;
};

std::string shared_path_of(std::string_view path, const ResultNotes& notes) {
  for (std::size_t start = 0;;) {
    const std::size_t end = std::min(path.find_first_of(".[", start), path.size());
    if (std::ranges::count(shared_notes().groups, path.substr(start, end - start)) > 0 &&
        std::ranges::count(notes.own, path.substr(0, end)) == 0) {
      return std::string{path.substr(start)};
    }
    start = path.find('.', end);
    if (start++ == std::string_view::npos) return {};
  }
}

/// The note of a shared group speaks of all its uses, so the label of each use says more.
std::string meaning_of(const ResultKey& key, std::string_view label, const ResultNotes& notes) {
  if (const auto own = notes.meanings.find(key.path); own != notes.meanings.end()) {
    return own->second;
  }
  const ResultNotes::ByPath& shared = shared_notes().meanings;
  const auto note = shared.find(key.shared_path.empty() ? key.path : key.shared_path);
  return note == shared.end() || key.is_shared_group() ? capitalized(label) : note->second;
}

/// Whether the label is one word, or only the words of the key's name.
bool label_adds_nothing(const FactDescription& fact) {
  std::string name = fact.path.substr(fact.path.rfind('.') + 1);
  const bool has_unit_in_name = unit_of_key(name) != nullptr;
  if (!fact.unit.empty() && !has_unit_in_name) return false;
  if (has_unit_in_name) name.erase(name.rfind('_'));
  std::ranges::replace(name, '_', ' ');
  return fact.label.find(' ') == std::string::npos || same_name(name, fact.label);
}

}  // namespace

std::vector<ResultKey> keys_of_result(const Report& result, const ResultNotes& notes) {
  return each(describe_facts(report_document(result)), [&](const FactDescription& fact) {
    ResultKey key{.path = fact.path,
                  .unit = std::string{fact.unit},
                  .shared_path = shared_path_of(fact.path, notes)};
    key.meaning = meaning_of(key, fact.label, notes);
    key.is_plain = key.meaning == capitalized(fact.label) && label_adds_nothing(fact);
    return key;
  });
}

std::vector<ResultKey> keys_of_command(const Command& command, const ResultNotes& notes) {
  const SampleFolder folder;
  folder.write_inputs();
  std::vector<ResultKey> keys;
  for (const std::string& run : notes.runs) {
    const Report result = run_command(command, parse_arguments(command, folder.words_of(run)));
    merge_keys(keys, keys_of_result(result, notes));
  }
  std::erase_if(keys, [&](const ResultKey& key) {
    return std::ranges::any_of(
        notes.open, [&](const std::string& open) { return !path_within(key.path, open).empty(); });
  });
  for (const auto& [path, meaning] : notes.more) keys.push_back({.path = path, .meaning = meaning});
  return keys;
}

void merge_keys(std::vector<ResultKey>& all, const std::vector<ResultKey>& more) {
  std::ptrdiff_t next = 0;
  for (const ResultKey& key : more) {
    auto place = std::ranges::find(all, key.path, &ResultKey::path);
    if (place == all.end()) {
      // A new key must not part the one before it from that one's members.
      place = std::find_if(all.begin() + next, all.end(), [&](const ResultKey& other) {
        return std::ranges::count(other.path, '.') <= std::ranges::count(key.path, '.');
      });
      place = all.insert(place, key);
    }
    next = place - all.begin() + 1;
  }
}

std::string_view path_within(std::string_view path, std::string_view whole) {
  if (!path.starts_with(whole)) return {};
  path.remove_prefix(whole.size());
  if (path.starts_with("[]")) path.remove_prefix(2);
  return path.starts_with('.') ? path.substr(1) : std::string_view{};
}

}  // namespace astra::tools
