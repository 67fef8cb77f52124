#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// The files in results/, which say what the keys of each command's result mean. shared.yml
// describes their form.

namespace astra::tools {

/// One of those files. Keys go by their paths, such as "rows[].time_ns".
struct ResultNotes {
  using ByPath = std::map<std::string, std::string, std::less<>>;

  std::vector<std::string> runs;  ///< Words after the command's name, which give all of its keys.
  ByPath meanings;                ///< In Markdown.
  ByPath like;                    ///< For a group or a table, the one whose keys it repeats.
  ByPath more;                    ///< The meanings of keys that none of the runs gives.
  std::vector<std::string> own;   ///< Keys that only share their name with a shared group.
  std::vector<std::string> open;  ///< Groups and tables whose keys depend on the input.

  // Only the shared file has these.
  std::vector<std::string> groups;  ///< The keys of the groups that several commands have.
  ByPath files;                     ///< The text of each input of the runs, by its name.
};

[[nodiscard]] ResultNotes notes_of_command(std::string_view name);
[[nodiscard]] const ResultNotes& shared_notes();

}  // namespace astra::tools
