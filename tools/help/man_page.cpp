#include <fmt/core.h>

#include "tools/help/help.hpp"

namespace astra::tools {

namespace {

/// Text that roff prints as it is, even at the start of a line.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '\\') {
      escaped += "\\e";
    } else if (letter == '-') {
      escaped += "\\-";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string roff_entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

std::string roff_command(const Command& command) {
  std::string text =
      fmt::format(".SS {}\n{}.\n", roff(command_usage(command)), roff(command.summary));
  for (const KeyDescription& own : command.flags) {
    text += roff_entry(flag_usage(own.key.flag), flag_meaning(own));
  }
  std::string topics;
  for (const Topic topic : command.topics) {
    topics += fmt::format("{}{}", topics.empty() ? "" : "; ", topic_heading(topic));
  }
  if (!topics.empty())
    text += fmt::format(".PP\nIt also takes the shared flags under: {}.\n", topics);
  return text + fmt::format(".PP\nExample: \\fBastra {}\\fR\n", roff(command.example));
}

}  // namespace

std::string man_page(std::span<const Command> commands) {
  std::string text = R"(.TH ASTRA 1 "" "astra )" ASTRA_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
astra \- simulate distributed training
.SH SYNOPSIS
.B astra
.I COMMAND
.RI [ FLAGS ]
.SH DESCRIPTION
astra says how long a training job takes on a cluster, why, and what would be better.
Quantities carry units: 64MiB, 400Gb/s, 2us, 5%.
.SH COMMANDS
)";
  for (const Command& command : commands) text += roff_command(command);
  text += ".SH HELP\n";
  for (const auto& [words, gives] : kHelpPages) {
    text += roff_entry(fmt::format("astra {}", words), gives);
  }
  text += ".SH SHARED FLAGS\n";
  for (const Topic topic : topics_of(commands)) {
    text += fmt::format(".SS {}\n", roff(topic_heading(topic)));
    for (const KeyDescription& setting : simulation::flags_on({&topic, 1})) {
      text += roff_entry(flag_usage(setting.key.flag), flag_meaning(setting));
    }
  }
  return text + ".SH EXIT STATUS\n" + roff_entry("0", "Success.") +
         roff_entry("1", "Bad input, a run that cannot finish, or a limit that validate misses.") +
         roff_entry("2", "Wrong usage.") + roff_entry("70", "A bug in astra.") +
         ".SH SEE ALSO\nThe manual and the examples are installed in \\fIshare/doc/astra\\fR.\n";
}

}  // namespace astra::tools
