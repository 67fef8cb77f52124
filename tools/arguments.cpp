#include <algorithm>
#include <array>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "tools/command.hpp"
#include "workloads/launch/command_line.hpp"

namespace astra::tools {

using simulation::CommandForm;
using simulation::UsageError;

namespace {

namespace options = boost::program_options;

/// A flag as other tools call it, and ours for the same thing.
struct Synonym {
  std::string_view theirs;
  std::string_view ours;
};

constexpr auto kSynonyms = std::to_array<Synonym>({
    {"--activation-checkpointing", "recompute"},
    {"--gradient-checkpointing", "recompute"},
    {"--fsdp", "zero 3"},
    {"--hsdp", "shard-size"},
    {"--model", "workload"},
    {"--world-size", "npus"},
    {"--batch-size", "global-batch"},
    {"--tensor-parallel-size", "tp"},
    {"--tensor-model-parallel-size", "tp"},
    {"--pipeline-parallel-size", "pp"},
    {"--pipeline-model-parallel-size", "pp"},
    {"--context-parallel-size", "cp"},
    {"--expert-model-parallel-size", "ep"},
});

/// The flags that the command takes, with its own first.
std::vector<Flag> accepted_flags(const CommandForm& command) {
  std::vector<Flag> flags;
  for (const auto* rows : {&command.flags, &command.settings_flags}) {
    for (const KeyDescription& row : *rows) {
      const Flag& flag = row.key.flag;
      flags.push_back(flag);
      if (!flag.alias.empty()) flags.push_back({flag.alias, flag.argument});
    }
  }
  return flags;
}

std::string see_help(const CommandForm& command) {
  return fmt::format("\"astra help {}\" lists the flags",
                     command.name.empty() ? "astra-sim" : command.name);
}

[[noreturn]] void refuse_flag(const CommandForm& command, std::span<const Flag> flags,
                              std::string_view word) {
  word = word.substr(0, word.find('='));
  std::vector<std::string_view> names;
  names.reserve(flags.size());
  for (const Flag& flag : flags) names.push_back(flag.name);
  std::string_view nearest = near_miss(word, names);
  for (const auto& [theirs, ours] : kSynonyms) {
    const bool is_taken = std::ranges::count(names, ours.substr(0, ours.find(' '))) > 0;
    if (is_taken && same_name(word, theirs)) nearest = ours;
  }
  throw UsageError{
      fmt::format("unknown flag {}", excerpt(word)),
      nearest.empty() ? see_help(command) : fmt::format("did you mean --{}?", nearest)};
}

std::vector<options::option> split_words(const CommandForm& command, std::span<const Flag> flags,
                                         std::span<const std::string> words) {
  options::options_description description;
  description.add_options()("help,h", "");
  for (const Flag& flag : flags) {
    const std::string name{flag.name};
    if (flag.argument.empty()) {
      description.add_options()(name.c_str(), "");
    } else {
      description.add_options()(name.c_str(), options::value<std::string>(), "");
    }
  }
  try {
    // A guessed prefix would change its meaning when a flag is added.
    return options::command_line_parser{std::vector<std::string>{words.begin(), words.end()}}
        .options(description)
        .style(options::command_line_style::unix_style ^
               options::command_line_style::allow_guessing)
        .allow_unregistered()
        .run()
        .options;
  } catch (const options::error& error) {
    throw UsageError{error.what(), see_help(command)};
  }
}

/// "--workload megatron ... -- ARGUMENTS" becomes one --workload that holds the arguments.
std::vector<std::string> with_launch_inline(std::span<const std::string> words) {
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> own{words.begin(), dashes};
  for (std::size_t index = 0; dashes != words.end() && index < own.size(); ++index) {
    const bool is_value = index > 0 && own[index - 1] == "--workload";
    if (!same_name(own[index], is_value ? "megatron" : "--workload=megatron")) continue;
    own[index] =
        (is_value ? "" : "--workload=") + workloads::inline_launch({dashes + 1, words.end()});
    return own;
  }
  return {words.begin(), words.end()};
}

}  // namespace

simulation::Arguments parse_arguments(const CommandForm& command,
                                      std::span<const std::string> words) {
  const std::vector<Flag> flags = accepted_flags(command);
  simulation::Arguments arguments;
  for (const options::option& given : split_words(command, flags, with_launch_inline(words))) {
    if (command.passes_on && (given.unregistered || given.position_key >= 0)) {
      arguments.passed_on.insert(arguments.passed_on.end(), given.original_tokens.begin(),
                                 given.original_tokens.end());
      continue;
    }
    if (given.unregistered) refuse_flag(command, flags, given.original_tokens.front());
    const std::string text = given.value.empty() ? "" : given.value.front();
    if (given.position_key >= 0) {
      if (command.operand.empty() ||
          (given.position_key > 0 && !command.operand.ends_with("..."))) {
        throw UsageError{fmt::format("{} belongs to no flag", excerpt(text)), see_help(command)};
      }
      if (!text.empty()) arguments.operands.push_back(text);
      continue;
    }
    if (text.starts_with("--") && given.original_tokens.size() > 1) {
      throw UsageError{fmt::format("--{} has no value", given.string_key), see_help(command)};
    }
    const bool is_own = given.string_key == "help" || command.own_flag(given.string_key) != nullptr;
    (is_own ? arguments.own : arguments.settings).push_back({given.string_key, text});
  }
  if (command.needs_operand() && arguments.operands.empty() &&
      !simulation::gives_any(arguments.own, {"help"})) {
    throw UsageError{fmt::format("{} is missing", command.operand),
                     fmt::format("for example: astra {}", command.example)};
  }
  return arguments;
}

}  // namespace astra::tools
