#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/warnings.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra {

/// A command line, sorted out.
struct Arguments {
  std::vector<Option> settings;  ///< The flags that come from the table of settings, in order.
  std::vector<Option> own;       ///< The command's own.
  std::string operand;

  /// The text of the last of the command's own flags by this name. A switch has none.
  [[nodiscard]] std::optional<std::string> find(std::string_view flag) const;
  [[nodiscard]] bool has(std::string_view flag) const { return find(flag).has_value(); }
};

/// Commands return what is to be printed, so that a failure prints no part of a result.
struct Output {
  std::string text;
  Warnings warnings;
};

struct CommandFlag {
  std::string_view name;
  std::string_view argument;  ///< Empty for a switch.
  std::string_view help;
};

constexpr CommandFlag kJsonFlag{"json", "", "Prints one JSON object instead of the summary"};

struct Command {
  std::string_view name;     ///< Empty for the form that stands in for ASTRA-sim.
  std::string_view operand;  ///< The one word that it needs beside flags, such as "KIND", if any.
  std::string_view summary;
  std::string_view example;  ///< The words after "astra". It runs from the project's root.
  std::vector<CommandFlag> flags;
  std::vector<Topic> topics;  ///< It also takes the settings' flags on these.
  Output (*run)(const Arguments&) = nullptr;
};

// One file each, under commands/.
[[nodiscard]] Command simulate_command();
[[nodiscard]] Command collective_command();
[[nodiscard]] Command traffic_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command stand_in_command();

/// Every command takes --help too. Throws a UsageError that suggests what was meant.
[[nodiscard]] Arguments parse_arguments(const Command& command, std::span<const std::string> words);

}  // namespace astra
