#include <algorithm>
#include <iterator>
#include <limits>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "tools/command.hpp"

namespace astra {
namespace {

namespace options = boost::program_options;

bool is_own_flag(const Command& command, std::string_view name) {
  return std::ranges::find(command.flags, name, &CommandFlag::name) != command.flags.end();
}

/// Of the last flag by this name, whether it is the command's own or a setting's.
std::int64_t integer_flag(const Arguments& arguments, std::string_view flag, std::int64_t least,
                          std::int64_t most, std::int64_t otherwise) {
  const std::string name = fmt::format("--{}", flag);
  for (const auto* options : {&arguments.own, &arguments.settings}) {
    const auto found = std::ranges::find(options->rbegin(), options->rend(), flag, &Option::flag);
    if (found != options->rend()) return parse_integer({found->text, name}, least, most);
  }
  return otherwise;
}

/// The command's own flags come first.
std::vector<CommandFlag> accepted_flags(const Command& command) {
  std::vector<CommandFlag> flags = command.flags;
  for (const KeyDescription& setting : settings_flags(command)) {
    const Flag& flag = setting.key.flag;
    for (const std::string_view name : {flag.name, flag.alias}) {
      if (!name.empty()) flags.push_back({name, flag.argument});
    }
  }
  return flags;
}

std::string see_help(const Command& command) {
  return fmt::format("\"astra help {}\" lists the flags",
                     command.name.empty() ? "astra-sim" : command.name);
}

[[noreturn]] void refuse_flag(const Command& command, std::span<const CommandFlag> flags,
                              std::string_view word) {
  word = word.substr(0, word.find('='));
  std::vector<std::string_view> names;
  names.reserve(flags.size());
  for (const CommandFlag& flag : flags) names.push_back(flag.name);
  const std::string_view nearest = near_miss(word, names);
  throw UsageError{
      fmt::format("unknown flag {}", excerpt(word)),
      nearest.empty() ? see_help(command) : fmt::format("did you mean --{}?", nearest)};
}

std::vector<options::option> split_words(const Command& command, std::span<const CommandFlag> flags,
                                         std::span<const std::string> words) {
  options::options_description description;
  description.add_options()("help,h", "");
  for (const CommandFlag& flag : flags) {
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

}  // namespace

std::optional<std::string> Arguments::find(std::string_view flag) const {
  const auto found = std::ranges::find(own.rbegin(), own.rend(), flag, &Option::flag);
  return found == own.rend() ? std::nullopt : std::optional{found->text};
}

std::vector<std::string> Arguments::all(std::string_view flag) const {
  std::vector<std::string> texts;
  for (const Option& option : own) {
    if (option.flag == flag) texts.push_back(option.text);
  }
  return texts;
}

Settings settings_of(const Arguments& arguments) {
  return resolve_settings(arguments.settings, {.shared = arguments.shared});
}

std::uint64_t seed_of(const Arguments& arguments) {
  return integer_flag(arguments, "seed", 0, std::numeric_limits<std::int64_t>::max(), 1);
}

unsigned threads_of(const Arguments& arguments) {
  return static_cast<unsigned>(integer_flag(arguments, "threads", 1, 1024, available_threads()));
}

std::vector<KeyDescription> settings_flags(const Command& command) {
  // Describing them takes longer than a small collective, of which a program may ask for thousands.
  static const std::vector<KeyDescription> all = describe_settings();
  std::vector<KeyDescription> settings;
  std::ranges::copy_if(all, std::back_inserter(settings), [&](const KeyDescription& setting) {
    const Flag& flag = setting.key.flag;
    return !flag.name.empty() && !is_own_flag(command, flag.name) &&
           std::ranges::find(command.topics, flag.topic) != command.topics.end();
  });
  return settings;
}

Arguments parse_arguments(const Command& command, std::span<const std::string> words) {
  const std::vector<CommandFlag> flags = accepted_flags(command);
  Arguments arguments;
  for (const options::option& given : split_words(command, flags, words)) {
    if (command.passes_on && (given.unregistered || given.position_key >= 0)) {
      arguments.passed_on.insert(arguments.passed_on.end(), given.original_tokens.begin(),
                                 given.original_tokens.end());
      continue;
    }
    if (given.unregistered) refuse_flag(command, flags, given.original_tokens.front());
    const std::string text = given.value.empty() ? "" : given.value.front();
    if (given.position_key > 0 && command.operand.ends_with("...")) {
      arguments.more_operands.push_back(text);
      continue;
    }
    if (given.position_key >= 0) {
      if (command.operand.empty() || given.position_key > 0) {
        throw UsageError{fmt::format("{} belongs to no flag", excerpt(text)), see_help(command)};
      }
      arguments.operand = text;
      continue;
    }
    if (text.starts_with("--") && given.original_tokens.size() > 1) {
      throw UsageError{fmt::format("--{} has no value", given.string_key), see_help(command)};
    }
    const bool is_own = given.string_key == "help" || is_own_flag(command, given.string_key);
    (is_own ? arguments.own : arguments.settings).push_back({given.string_key, text});
  }
  const bool needs_operand = !command.operand.empty() && !command.operand.starts_with('[');
  if (needs_operand && arguments.operand.empty() && !arguments.has("help")) {
    throw UsageError{fmt::format("{} is missing", command.operand),
                     fmt::format("for example: astra {}", command.example)};
  }
  return arguments;
}

}  // namespace astra
