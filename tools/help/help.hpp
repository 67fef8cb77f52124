#pragma once

#include <span>
#include <string>

#include "tools/command.hpp"

namespace astra::tools {

[[nodiscard]] std::string program_help(std::span<const Command> commands);
[[nodiscard]] std::string command_help(const Command& command);
[[nodiscard]] std::string settings_help();
/// The keys, labels and units of the result of a command line, which it runs. A command's name
/// alone stands for its example.
[[nodiscard]] std::string facts_help(std::span<const std::string> words);

/// A line or more for each, with what it means starting at `column`.
[[nodiscard]] std::string key_entries(std::span<const KeyDescription> keys, std::size_t column);

// Made from the same tables as the help, so that they cannot fall behind it.
[[nodiscard]] std::string man_page(std::span<const Command> commands);
[[nodiscard]] std::string bash_completion(std::span<const Command> commands);

// What the help and the manual page share.
[[nodiscard]] std::string_view topic_heading(Topic topic);
[[nodiscard]] std::string command_usage(const Command& command);
[[nodiscard]] std::string flag_usage(const Flag& flag);
[[nodiscard]] std::string flag_meaning(const KeyDescription& setting);

}  // namespace astra::tools
