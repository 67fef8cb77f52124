#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/settings/resolve.hpp"

// The description of a command, and the arguments of one call to it. They are here, and not in
// tools/, because a sweep makes such calls itself.

namespace astra::simulation {

/// A parsed command line, and the context in which it runs.
struct Arguments {
  std::vector<Option> settings;  ///< The flags that come from the table of settings, in order.
  std::vector<Option> own;       ///< The command's own flags, which it gets as a typed request.
  std::vector<std::string> operands;
  std::vector<std::string> passed_on;  ///< The words that are for another command, in order.
  std::vector<Option> outputs;         ///< Those of `own` that name a file to write.
  OnProgress progress = no_progress;
  /// Once a stop is requested, the run throws `Cancelled` at its next report of progress.
  std::stop_token stop;
  /// The words that start astra in another process; empty if this process is the program.
  std::vector<std::string> program;
  std::string call;  ///< How the run was asked for, if not on a command line.
  /// Not null if this run is one of many that read the same files.
  SharedInputs* shared = nullptr;

  /// The file of --report, which is written after the command has returned.
  [[nodiscard]] std::optional<std::string> report() const;
};

/// A list of items that the user's files name, such as storage tiers. An item's keys have the form
/// PREFIX NAME.KEY.
struct NamedItems {
  std::string_view noun;    ///< "tier"
  std::string_view prefix;  ///< "tiers."
  std::vector<std::string> (*names)(const Arguments&) = nullptr;
};

/// All that can be known of a command without running it.
struct CommandForm {
  /// One or two words; empty for the stand-in, which takes ASTRA-sim's flags.
  std::string_view name;
  /// The operand, if the command has one: "KIND", "[FILE]" if it is optional, or "FILE...".
  std::string_view operand;
  std::string_view summary;
  std::string_view example;     ///< The words after "astra". It runs from the project's root.
  std::vector<Topic> topics;    ///< The command takes the settings' flags on these topics.
  std::string_view main_table;  ///< The key of the table that a CSV of its report holds.
  /// A sentence on how far to trust the result, for a report that has none of its own. A command
  /// takes --report only if it has this.
  std::string_view accuracy;
  bool needs_output = false;  ///< The command does not run without --output.
  /// Refuses a key that the command's --set does not know. Null if its keys are those of the
  /// settings.
  void (*check_key)(std::string_view key) = nullptr;
  std::vector<NamedItems> items;  ///< The lists of items that the command's keys reach.
  /// Gives the files that the command reads beyond those that the settings and its flags name.
  std::vector<std::string> (*more_inputs)(const Arguments&) = nullptr;
  /// The command runs another, which gets the words that this one does not know.
  bool passes_on = false;

  // The next two follow from the command's table of flags and from its topics.
  std::vector<KeyDescription> flags;
  /// A flag in `flags` hides a setting's flag of the same name.
  std::vector<KeyDescription> settings_flags;

  [[nodiscard]] const KeyDescription* own_flag(std::string_view flag) const;
  [[nodiscard]] bool needs_operand() const { return !operand.empty() && !operand.starts_with('['); }
};

/// The settings that have a flag on one of the topics.
[[nodiscard]] std::vector<KeyDescription> flags_on(std::span<const Topic> topics);

/// The text of the last flag by this name.
[[nodiscard]] std::optional<std::string> last_given(std::span<const Option> options,
                                                    std::string_view flag);
[[nodiscard]] bool gives_any(std::span<const Option> options,
                             std::initializer_list<std::string_view> flags);

/// Resolves the settings that the arguments give.
[[nodiscard]] Settings settings_of(const Arguments& arguments);

/// The command-line words that give these flags again. --threads is omitted, since it changes no
/// result.
[[nodiscard]] std::vector<std::string> words_to_repeat(std::span<const Option> options);

}  // namespace astra::simulation
