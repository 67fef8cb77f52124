#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/command.hpp"
#include "tools/help/result_notes.hpp"

// The keys of a command's result, as the help and the reference page list them.

namespace astra::tools {

struct ResultKey {
  std::string path;  ///< A dot leads into a group, and "[]" into each row of a table.
  std::string unit;
  std::string meaning;  ///< In Markdown: its note, or else its label.
  /// Where it lies in a group that several commands have, its path from that group's key on:
  /// "plan.tp" for "jobs[].plan.tp". Empty for any other key.
  std::string shared_path;
  bool is_plain = false;  ///< Its name says all that its meaning and its unit do.

  /// Whether it is such a group itself.
  [[nodiscard]] bool is_shared_group() const {
    return !shared_path.empty() && shared_path.find('.') == std::string::npos;
  }
};

/// The keys of one result, with those that are absent from it.
[[nodiscard]] std::vector<ResultKey> keys_of_result(const Report& result, const ResultNotes& notes);

/// All the keys that the command can give. It plays the small runs of its notes to find them, and
/// keeps their files in a temporary folder.
[[nodiscard]] std::vector<ResultKey> keys_of_command(const Command& command,
                                                     const ResultNotes& notes);

/// Adds the keys that `all` lacks, each after the one that it follows in `more`.
void merge_keys(std::vector<ResultKey>& all, const std::vector<ResultKey>& more);

/// What `path` has after the group or table `whole`: "b.c" of "a[].b.c" after "a". Empty if it does
/// not lie within that one.
[[nodiscard]] std::string_view path_within(std::string_view path, std::string_view whole);

}  // namespace astra::tools
