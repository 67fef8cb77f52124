#include "tools/command_line.hpp"

#include <array>
#include <ostream>

#include <fmt/core.h>

#include "astra_core/printable.hpp"
#include "astra_core/text.hpp"
#include "tools/command.hpp"
#include "tools/help/help.hpp"
#include "tools/help/reference/pages.hpp"
#include "tools/report/writers.hpp"
#include "tools/text/progress_line.hpp"

namespace astra::tools {

using simulation::UsageError;

namespace {

enum ExitStatus : std::uint8_t { success = 0, bad_input = 1, wrong_usage = 2, bug = 70 };

std::string help_on(std::span<const std::string> subject) {
  if (subject.empty() || subject.front() == "help") return program_help(all_commands());
  if (subject.front() == "settings") return settings_help();
  if (subject.front() == "facts") return facts_help(subject.subspan(1));
  if (subject.front() == "astra-sim") return command_help(stand_in_command());
  if (subject.front() == "man") return man_page(all_commands());
  if (subject.front() == "markdown") {
    if (subject.size() != 2 || subject[1].empty() || subject[1].starts_with('-')) {
      throw simulation::UsageError{"help markdown needs one folder to write its pages into",
                                   "for example: astra help markdown docs/reference"};
    }
    return write_reference(subject[1]);
  }
  if (subject.front() == "completion") return bash_completion(all_commands());
  constexpr auto kPages =
      std::to_array<std::string_view>({"settings", "facts", "astra-sim", "markdown", "completion"});
  if (const std::string_view page = near_miss(subject.front(), kPages); !page.empty()) {
    throw UsageError{fmt::format("there is no help on {}", excerpt(subject.front())),
                     fmt::format("did you mean \"astra help {}\"?", page)};
  }
  return command_help(take_command(subject));
}

/// What is to be printed, and in which form.
struct Printout {
  Report report;
  bool as_json = false;
};

Printout printout_of(std::string text) {
  Printout printout;
  printout.report.verbatim(std::move(text));
  return printout;
}

/// Runs the command that the words name. `terminal` shows its progress, unless it is null.
Printout dispatch(std::span<const std::string> words, std::ostream* terminal,
                  std::span<const std::string> program) {
  if (words.empty()) throw UsageError{"no command is given", "\"astra help\" lists the commands"};
  const std::string& first = words.front();
  if (first == "--version") return printout_of("astra " ASTRA_VERSION "\n");
  if (first == "help" || first == "--help" || first == "-h")
    return printout_of(help_on(words.subspan(1)));

  const Command command = first.starts_with('-') ? stand_in_command() : take_command(words);
  simulation::Arguments arguments = parse_arguments(command, words);
  if (simulation::gives_any(arguments.own, {"help"})) return printout_of(command_help(command));
  arguments.program.assign(program.begin(), program.end());
  std::optional<ProgressLine> line;
  if (terminal != nullptr) {
    line.emplace(*terminal);
    arguments.progress = [&](auto... how_far) { line->note(how_far...); };
  }
  return {run_command(command, arguments), simulation::gives_any(arguments.own, {"json"})};
}

}  // namespace

int run_command_line(std::span<const std::string> words, std::ostream& out, std::ostream& err,
                     bool show_progress, std::span<const std::string> program) {
  const auto fail = [&](ExitStatus status, std::string_view message) {
    err << "error: " << printable(message) << '\n';
    return status;
  };
  try {
    const auto [report, as_json] = dispatch(words, show_progress ? &err : nullptr, program);
    for (const std::string& warning : report.warnings.list()) {
      err << "warning: " << printable(warning) << '\n';
    }
    if (as_json) {
      write_json(report, out);
    } else {
      out << printable(report_text(report));
    }
    if (!out.flush()) {
      return fail(bad_input,
                  "the output could not be written: the pipe is closed or the disk full");
    }
    return report.failure.empty() ? success : fail(bad_input, report.failure);
  } catch (const UsageError& error) {
    return fail(wrong_usage, error.what());
  } catch (const InputError& error) {
    return fail(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(
        bad_input,
        "out of memory\n  hint: try --grain phases, or fewer NPUs, chunks or micro-batches");
  } catch (const std::exception& error) {
    return fail(bug, fmt::format("{}\n  hint: this is a bug in astra; please report it with the "
                                 "command and its files",
                                 error.what()));
  }
}

}  // namespace astra::tools
