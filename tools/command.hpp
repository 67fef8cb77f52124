#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/warnings.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra {

struct Report;

/// What a command is asked: a command line, sorted out.
struct Arguments {
  std::vector<Option> settings;  ///< The flags that come from the table of settings, in order.
  std::vector<Option> own;       ///< The command's own.
  std::string operand;
  std::vector<std::string> more_operands;  ///< Of a command whose operand ends in "...".
  std::vector<std::string> passed_on;      ///< The words that are for another command, in order.
  OnProgress progress = no_progress;
  std::stop_token
      stop;  ///< Once it is set, the run throws `Cancelled` at its next word of progress.
  /// The words that start astra in another process; empty if this process is the program.
  std::vector<std::string> program;
  std::string call;  ///< How the run was asked for, if not on a command line.
  SharedInputs* shared =
      nullptr;  ///< Not null if this run is one of many that read the same files.

  /// The text of the last of the command's own flags by this name. A switch has none.
  [[nodiscard]] std::optional<std::string> find(std::string_view flag) const;
  /// The texts of all of them.
  [[nodiscard]] std::vector<std::string> all(std::string_view flag) const;
  [[nodiscard]] bool has(std::string_view flag) const { return find(flag).has_value(); }
};

struct CommandFlag {
  enum class Role : std::uint8_t {
    plain,
    repeatable,  ///< Its occurrences add up, and do not replace one another.
    output,      ///< It names a file that the command writes.
  };

  std::string_view name;
  std::string_view argument;  ///< Empty for a switch.
  std::string_view help;
  Role role = Role::plain;
};

constexpr CommandFlag kJsonFlag{"json", "", "Prints one JSON object instead of the summary"};
constexpr CommandFlag kReportFlag{
    "report", "FILE",
    "Draws the result on one HTML page; FILE.svg gets a chart, and FILE.csv the main table",
    CommandFlag::Role::output};
/// Every command that has --report gets this too.
constexpr CommandFlag kChartFlag{
    "chart", "WHICH",
    "The chart for --report FILE.svg: its number, or words of its title (default: 1)"};

/// Things that the user's files name, and whose keys are a prefix, that name, a dot and more.
struct NamedItems {
  std::string_view noun;    ///< "tier"
  std::string_view prefix;  ///< "tiers."
  std::vector<std::string> (*names)(const Arguments&) = nullptr;
};

struct Command {
  std::string_view name;  ///< One word or two; empty for the form that stands in for ASTRA-sim.
  /// What it takes beside flags, if anything: "KIND", "[FILE]" if it may be left out, or "FILE...".
  std::string_view operand;
  std::string_view summary;
  std::string_view example;  ///< The words after "astra". It runs from the project's root.
  std::vector<CommandFlag> flags;
  std::vector<Topic> topics;                  ///< It also takes the settings' flags on these.
  Report (*run)(const Arguments&) = nullptr;  ///< Called through `run_command`.
  std::string_view main_table;  ///< The key of the table that a CSV of its report holds.
  std::string_view accuracy;    ///< How far to trust it, where a report knows no better.
  bool needs_output = false;    ///< It does not run without --output.
  /// Refuses a key that its --set does not know. Null if its keys are those of the settings.
  void (*check_key)(std::string_view key) = nullptr;
  std::vector<NamedItems> items;  ///< Those that its own keys reach.
  bool passes_on = false;  ///< It runs another command, which gets the words that it does not know.
};

// One file each, under commands/.
[[nodiscard]] Command simulate_command();
[[nodiscard]] Command collective_command();
[[nodiscard]] Command traffic_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command validate_command();
[[nodiscard]] Command calibrate_command();
[[nodiscard]] Command sweep_command();
[[nodiscard]] Command optimize_parallelism_command();
[[nodiscard]] Command optimize_bandwidth_command();
[[nodiscard]] Command optimize_overlay_command();
[[nodiscard]] Command synthesize_command();
[[nodiscard]] Command storage_command();
[[nodiscard]] Command stand_in_command();

/// In the order of the help, and without the stand-in.
[[nodiscard]] std::vector<Command> all_commands();

/// Takes a command's name off the front of `words`, or throws a UsageError that suggests one.
[[nodiscard]] Command take_command(std::span<const std::string>& words);

/// Runs it, and writes the file of --report.
[[nodiscard]] Report run_command(const Command& command, Arguments arguments);

/// Passes progress on, or throws `Cancelled` once `stop` is set.
[[nodiscard]] OnProgress cancellable(OnProgress progress, std::stop_token stop);

/// The settings' flags that the command takes. One of its own hides a setting's of the same name.
[[nodiscard]] std::vector<KeyDescription> settings_flags(const Command& command);

/// What the settings' flags come to.
[[nodiscard]] Settings settings_of(const Arguments& arguments);

/// For a command that takes no settings: the values of these flags, or their defaults.
constexpr CommandFlag kSeedFlag{"seed", "N", "Governs all randomness (default: 1)"};
constexpr CommandFlag kThreadsFlag{
    "threads", "N", "Threads to use; one for each core if not given. It changes no result"};
[[nodiscard]] std::uint64_t seed_of(const Arguments& arguments);
[[nodiscard]] unsigned threads_of(const Arguments& arguments);

/// Every command takes --help too. Throws a UsageError that suggests what was meant.
[[nodiscard]] Arguments parse_arguments(const Command& command, std::span<const std::string> words);

}  // namespace astra
