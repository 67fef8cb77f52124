#include <sstream>

#include "tools/help/help.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {
namespace {

/// Of its example, without the files that it writes.
simulation::Arguments example_arguments(const Command& command) {
  if (command.needs_output) {
    throw simulation::UsageError{
        fmt::format("{} writes files, so help does not run its example", command.name),
        fmt::format("give a whole command: astra help facts {}", command.example)};
  }
  std::istringstream text{std::string{command.example.substr(command.name.size())}};
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  simulation::Arguments arguments = parse_arguments(command, words);
  std::erase_if(arguments.own, [&](const simulation::Option& option) {
    return command.own_flag(option.flag)->key.role == SettingKey::Role::output;
  });
  return arguments;
}

}  // namespace

std::string facts_help(std::span<const std::string> words) {
  if (words.empty())
    throw simulation::UsageError{"no command is named", "try: astra help facts simulate"};
  const Command& command = take_command(words);
  const Report result = run_command(
      command, words.empty() ? example_arguments(command) : parse_arguments(command, words));
  Report list{.title = "The keys of " + result.command + " --json"};
  list.show(each(describe_facts(report_document(result)), [](const FactDescription& fact) {
    return Facts{{"key", fact.path}, {"unit", fact.unit}, {"label", fact.label}};
  }));
  return report_text(list);
}

}  // namespace astra::tools
