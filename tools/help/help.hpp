#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/command.hpp"

// The help in a terminal, and the pieces that the man page and the reference pages share with it.
// All come from the tables of commands and keys, so none can fall behind the program.

namespace astra::tools {

/// The list of the commands.
[[nodiscard]] std::string program_help(std::span<const Command> commands);
/// A command's flags, and its example.
[[nodiscard]] std::string command_help(const Command& command);
/// Every key of the settings.
[[nodiscard]] std::string settings_help();
/// The keys of a result, with their units and meanings. It runs `words` if they are a whole command
/// line; for a command's name alone, it lists every key that the command can give.
[[nodiscard]] std::string facts_help(std::span<const std::string> words);

[[nodiscard]] std::string man_page(std::span<const Command> commands);
[[nodiscard]] std::string bash_completion(std::span<const Command> commands);

/// A way to ask for help.
struct HelpPage {
  std::string_view words;  ///< After "astra".
  std::string_view gives;
};

constexpr auto kHelpPages = std::to_array<HelpPage>({
    {"help COMMAND", "A command's flags, and an example"},
    {"help settings", "Every key of --set, scenarios and cluster files"},
    {"help facts COMMAND", "The keys of a command's result, with their units and meanings"},
    {"help astra-sim", "The flags of the stand-in, which runs in place of ASTRA-sim"},
    {"help man", "The man page, for \"man -l -\""},
    {"help markdown DIR", "The generated reference pages, written into that folder"},
    {"help completion", "The script that completes words in bash"},
    {"--version", "The version"},
});

/// The words after "astra" that show a setting in use.
constexpr std::string_view kSettingsExample =
    "collective all-reduce --size 1GiB --cluster dgx-h100 "
    "--set cluster.network.rail.bandwidth=800Gb/s";

/// The settings that have a key. A model's keys have the defaults of a model file.
[[nodiscard]] std::vector<KeyDescription> listed_settings();
/// The topics of the commands' shared flags, each once, in order of first use.
[[nodiscard]] std::vector<Topic> topics_of(std::span<const Command> commands);
[[nodiscard]] std::string_view topic_heading(Topic topic);

/// An entry of a line or more for each key, with its meaning starting at `column`.
[[nodiscard]] std::string key_entries(std::span<const KeyDescription> keys, std::size_t column);
/// A key's default, with a size in a larger unit where that is exact: "128 MiB".
[[nodiscard]] std::string readable_default(const KeyDescription& row);

/// "astra collective KIND [FLAGS]"
[[nodiscard]] std::string command_usage(const Command& command);
/// "--npus N"
[[nodiscard]] std::string flag_usage(const Flag& flag);
/// What a flag does, with its other name and whether it may be repeated.
[[nodiscard]] std::string flag_help(const KeyDescription& row);
/// A flag's default; empty for a switch, and where there is none.
[[nodiscard]] std::string flag_default(const KeyDescription& row);
/// Those two as one text.
[[nodiscard]] std::string flag_meaning(const KeyDescription& row);

}  // namespace astra::tools
