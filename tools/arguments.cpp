#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "astra_core/shell.hpp"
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
    {"--workload-configuration", "workload"},
    {"--system-configuration", "system"},
    {"--network-configuration", "network"},
    {"--remote-memory-configuration", "remote-memory"},
    {"--comm-group-configuration", "groups"},
    {"--logical-topology-configuration", "logical-dims"},
    {"--num-passes", "passes"},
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

/// Whether a word of the command line, perhaps with "=VALUE", is one of the flags.
bool is_among_flags(std::span<const Flag> flags, std::string_view word) {
  return word.starts_with("--") &&
         std::ranges::count(flags, word.substr(0, word.find('=')).substr(2), &Flag::name) > 0;
}

/// The hint for a flag that only simulate takes, given to the stand-in, or the other way round.
/// Empty for any other flag.
std::string hint_of_other_form(const CommandForm& command, std::string_view word) {
  if (command.name.empty()) {
    return is_among_flags(accepted_flags(simulate_command()), word)
               ? "\"astra simulate\" takes it; there, ASTRA-sim's files go to --workload, --system "
                 "and --network"
               : "";
  }
  const Command stand_in = stand_in_command();
  const bool is_astra_sims = word.starts_with("--") &&
                             stand_in.own_flag(word.substr(2)) != nullptr &&
                             !is_among_flags(accepted_flags(simulate_command()), word);
  return is_astra_sims ? "only the form without a command takes this flag of ASTRA-sim's, as "
                         "\"astra help astra-sim\" shows; leave it out here"
                       : "";
}

[[noreturn]] void refuse_flag(const CommandForm& command, std::span<const Flag> flags,
                              std::string_view word) {
  word = word.substr(0, word.find('='));
  std::vector<std::string_view> names;
  names.reserve(flags.size());
  for (const Flag& flag : flags) names.push_back(flag.name);
  std::string hint = hint_of_other_form(command, word);
  std::string_view nearest = hint.empty() ? near_miss(word, names) : "";
  for (const auto& [theirs, ours] : kSynonyms) {
    const bool is_taken = std::ranges::count(names, ours.substr(0, ours.find(' '))) > 0;
    if (is_taken && same_name(word, theirs)) nearest = ours;
  }
  if (!nearest.empty()) hint = fmt::format("did you mean --{}?", nearest);
  throw UsageError{fmt::format("unknown flag {}", excerpt(word)),
                   hint.empty() ? see_help(command) : hint};
}

/// Refuses a word that is neither a flag's value nor an operand. `last_flag` is the flag before it.
[[noreturn]] void refuse_stray_word(const CommandForm& command, const std::string& word,
                                    std::string_view last_flag) {
  std::string hint = see_help(command);
  if (std::error_code absent;
      last_flag.starts_with("workload") && std::filesystem::is_regular_file(word, absent)) {
    const std::string folder = std::filesystem::path{word}.parent_path();
    hint = fmt::format(
        "--{0} takes one path; for the files of several ranks give their folder, as "
        "in --{0} {1}",
        last_flag, shell_word(folder.empty() ? "." : folder));
  }
  throw UsageError{fmt::format("{} belongs to no flag", excerpt(word)), hint};
}

/// Refuses a flag of ours among Megatron's arguments, where it would have no effect.
void refuse_flags_in_launch(const CommandForm& command, std::span<const std::string> launch) {
  std::vector<Flag> ours = accepted_flags(command);
  if (command.passes_on)
    std::ranges::copy(accepted_flags(simulate_command()), std::back_inserter(ours));
  std::erase_if(ours,
                [](const Flag& flag) { return flag.name == "seed"; });  // Megatron has it too.
  for (const std::string& word : launch) {
    if (!is_among_flags(ours, word)) continue;
    throw UsageError{fmt::format("{} is a flag of astra's, and all after \"--\" is Megatron's",
                                 excerpt(word.substr(0, word.find('=')))),
                     "move it before \"--\""};
  }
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
std::vector<std::string> with_launch_inline(const CommandForm& command,
                                            std::span<const std::string> words) {
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> own{words.begin(), dashes};
  for (std::size_t index = 0; dashes != words.end() && index < own.size(); ++index) {
    const bool is_value = index > 0 && own[index - 1] == "--workload";
    if (!same_name(own[index], is_value ? "megatron" : "--workload=megatron")) continue;
    refuse_flags_in_launch(command, {dashes + 1, words.end()});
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
  std::string last_flag;
  for (const options::option& given :
       split_words(command, flags, with_launch_inline(command, words))) {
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
        refuse_stray_word(command, text, last_flag);
      }
      if (!text.empty()) arguments.operands.push_back(text);
      continue;
    }
    if (text.starts_with("--") && given.original_tokens.size() > 1) {
      throw UsageError{fmt::format("--{} has no value", given.string_key), see_help(command)};
    }
    last_flag = given.string_key;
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
