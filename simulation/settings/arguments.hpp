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

// What a command takes, and what one call gives it. A sweep makes such calls itself.

namespace astra::simulation {

/// A command line, sorted out, and the setting in which it runs.
struct Arguments {
  std::vector<Option> settings;  ///< The flags that come from the table of settings, in order.
  std::vector<Option> own;       ///< The command's own, which it gets as a typed request.
  std::vector<std::string> operands;
  std::vector<std::string> passed_on;  ///< The words that are for another command, in order.
  std::vector<Option> outputs;         ///< Those of `own` that name a file to write.
  OnProgress progress = no_progress;
  /// Once it is set, the run throws `Cancelled` at its next word of progress.
  std::stop_token stop;
  /// The words that start astra in another process; empty if this process is the program.
  std::vector<std::string> program;
  std::string call;  ///< How the run was asked for, if not on a command line.
  /// Not null if this run is one of many that read the same files.
  SharedInputs* shared = nullptr;

  /// The file of --report, which is written after the command has returned.
  [[nodiscard]] std::optional<std::string> report() const;
};

/// Things that the user's files name, and whose keys are a prefix, that name, a dot and more.
struct NamedItems {
  std::string_view noun;    ///< "tier"
  std::string_view prefix;  ///< "tiers."
  std::vector<std::string> (*names)(const Arguments&) = nullptr;
};

/// All that can be known of a command without running it.
struct CommandForm {
  std::string_view name;  ///< One word or two; empty for the form that stands in for ASTRA-sim.
  /// What it takes beside flags, if anything: "KIND", "[FILE]" if it may be left out, or "FILE...".
  std::string_view operand;
  std::string_view summary;
  std::string_view example;     ///< The words after "astra". It runs from the project's root.
  std::vector<Topic> topics;    ///< It takes the settings' flags on these.
  std::string_view main_table;  ///< The key of the table that a CSV of its report holds.
  /// How far to trust it, where a report knows no better. With this, it takes --report.
  std::string_view accuracy;
  bool needs_output = false;  ///< It does not run without --output.
  /// Refuses a key that its --set does not know. Null if its keys are those of the settings.
  void (*check_key)(std::string_view key) = nullptr;
  std::vector<NamedItems> items;  ///< Those that its own keys reach.
  /// The files that it would read beyond those that the settings and its flags name.
  std::vector<std::string> (*more_inputs)(const Arguments&) = nullptr;
  bool passes_on = false;  ///< It runs another command, which gets the words that it does not know.

  // These follow from its table of flags and its topics.
  std::vector<KeyDescription> flags;
  std::vector<KeyDescription> settings_flags;  ///< One of its own hides a setting's of that name.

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

/// What the settings' flags come to.
[[nodiscard]] Settings settings_of(const Arguments& arguments);

/// The words that give these flags again. --threads is left out, since it changes no result.
[[nodiscard]] std::vector<std::string> words_to_repeat(std::span<const Option> options);

}  // namespace astra::simulation
