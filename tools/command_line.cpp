#include "tools/command_line.hpp"

#include <algorithm>
#include <ostream>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "tools/command.hpp"
#include "tools/output/help.hpp"
#include "tools/output/printable.hpp"

namespace astra {
namespace {

enum ExitStatus : std::uint8_t { success = 0, bad_input = 1, wrong_usage = 2, bug = 70 };

std::vector<Command> all_commands() {
  return {simulate_command(), collective_command(), traffic_command(), inspect_command(),
          generate_command()};
}

Command command_named(std::string_view name) {
  const std::vector<Command> commands = all_commands();
  std::vector<std::string_view> names{"help"};
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string_view nearest = near_miss(name, names);
  throw UsageError{fmt::format("unknown command {}", excerpt(name)),
                   nearest.empty() ? "\"astra help\" lists the commands"
                                   : fmt::format("did you mean \"astra {}\"?", nearest)};
}

std::string help_on(std::span<const std::string> subject) {
  if (subject.empty() || subject.front() == "help") return program_help(all_commands());
  if (subject.front() == "settings") return settings_help();
  if (subject.front() == "astra-sim") return command_help(stand_in_command());
  return command_help(command_named(subject.front()));
}

Output run_command(const Command& command, std::span<const std::string> words) {
  const Arguments arguments = parse_arguments(command, words);
  return arguments.has("help") ? Output{command_help(command)} : command.run(arguments);
}

Output dispatch(std::span<const std::string> words) {
  if (words.empty()) throw UsageError{"no command is given", "\"astra help\" lists the commands"};
  const std::string& first = words.front();
  if (first == "--version") return {"astra " ASTRA_VERSION "\n"};
  if (first == "help" || first == "--help" || first == "-h") return {help_on(words.subspan(1))};
  if (first.starts_with('-')) return run_command(stand_in_command(), words);
  return run_command(command_named(first), words.subspan(1));
}

}  // namespace

int run_command_line(std::span<const std::string> words, std::ostream& out, std::ostream& err) {
  const auto fail = [&](ExitStatus status, std::string_view message) {
    err << "error: " << printable(message) << '\n';
    return status;
  };
  try {
    const Output output = dispatch(words);
    for (const std::string& warning : output.warnings.list()) {
      err << "warning: " << printable(warning) << '\n';
    }
    if (out << printable(output.text) << std::flush) return success;
    return fail(bad_input, "the output could not be written: the pipe is closed or the disk full");
  } catch (const UsageError& error) {
    return fail(wrong_usage, error.what());
  } catch (const InputError& error) {
    return fail(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(bad_input, "out of memory\n  hint: try --grain phases, or fewer NPUs or chunks");
  } catch (const std::exception& error) {
    return fail(bug, fmt::format("{}\n  hint: this is a bug in astra; please report it with the "
                                 "command and its files",
                                 error.what()));
  }
}

}  // namespace astra
