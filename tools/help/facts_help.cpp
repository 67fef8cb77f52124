#include <fmt/core.h>

#include "tools/help/help.hpp"
#include "tools/help/result_keys.hpp"
#include "tools/text/layout.hpp"

namespace astra::tools {
namespace {

std::string key_lines(const std::vector<ResultKey>& keys) {
  constexpr std::size_t kMeaningColumn = 48;
  std::string text;
  for (const ResultKey& key : keys) {
    std::string meaning = key.meaning;
    std::erase(meaning, '`');
    const std::string term = key.unit.empty() ? key.path : key.path + " (" + key.unit + ')';
    text += format_entry(term, meaning, kMeaningColumn);
  }
  return text;
}

}  // namespace

std::string facts_help(std::span<const std::string> words) {
  if (words.empty()) {
    throw simulation::UsageError{"no command is named", "try: astra help facts simulate"};
  }
  const Command& command = take_command(words);
  const ResultNotes notes = notes_of_command(command.name);
  if (words.empty()) {
    return fmt::format("The keys that astra {} --json can have:\n\n{}", command.name,
                       key_lines(keys_of_command(command, notes)));
  }
  const Report result = run_command(command, parse_arguments(command, words));
  return fmt::format("The keys of {} --json:\n\n{}", result.command,
                     key_lines(keys_of_result(result, notes)));
}

}  // namespace astra::tools
