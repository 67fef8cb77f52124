#include <algorithm>

#include <fmt/format.h>

#include "tools/help/help.hpp"
#include "tools/help/reference/markdown.hpp"
#include "tools/help/reference/pages.hpp"

namespace astra::tools {
namespace {

constexpr std::string_view kStandInHeading = "In place of ASTRA-sim";
constexpr std::string_view kFormsHeading = "Forms of output";

std::string flag_table(std::span<const KeyDescription> flags) {
  MarkdownRows rows{{"Flag", "Default", "Meaning"}};
  for (const KeyDescription& row : flags) {
    rows.push_back({markdown_code(flag_usage(row.key.flag)), markdown_code(flag_default(row)),
                    markdown_text(flag_help(row))});
  }
  return markdown_table(rows);
}

bool chooses_form(const KeyDescription& row) { return is_flag_of_form(row.key.flag.name); }

/// "It also takes --json, and the shared flags of Cluster and Simulation."
std::string shared_flags_sentence(const Command& command) {
  std::vector<std::string> forms;
  for (const KeyDescription& row : command.flags) {
    if (!chooses_form(row)) continue;
    forms.push_back(markdown_link(fmt::format("`--{}`", row.key.flag.name), kFormsHeading));
  }
  std::vector<std::string> parts;
  if (!forms.empty()) parts.push_back(fmt::to_string(fmt::join(forms, ", ")));
  if (!command.topics.empty()) {
    const auto link = [](Topic topic) {
      return markdown_link(topic_heading(topic), topic_heading(topic));
    };
    parts.push_back(
        fmt::format("the shared flags under {}", fmt::join(each(command.topics, link), "; ")));
  }
  return fmt::format("\nIt takes {}.\n", fmt::join(parts, ", and "));
}

std::string command_section(const Command& command, std::string_view heading) {
  std::vector<KeyDescription> own = command.flags;
  std::erase_if(own, chooses_form);
  return fmt::format("\n## {}\n\n{}\n\n{}.\n\n```sh\nastra {}\n```\n{}{}", heading,
                     markdown_code(command_usage(command)), markdown_text(command.summary),
                     command.example, flag_table(own), shared_flags_sentence(command));
}

std::string help_section() {
  MarkdownRows rows{{"Command", "Gives"}};
  for (const auto& [words, gives] : kHelpPages) {
    rows.push_back({markdown_code(fmt::format("astra {}", words)), markdown_text(gives)});
  }
  return "\n## help\n" + markdown_table(rows);
}

std::string shared_sections(std::span<const Command> commands) {
  std::vector<KeyDescription> forms = commands.front().flags;
  std::erase_if(forms, [](const KeyDescription& row) { return !chooses_form(row); });
  std::string text = fmt::format(
      "\n## Shared flags\n\nEach command above names the groups that it takes. If it has a flag of "
      "its own by the same name, that one applies. Apart from the forms of output, each flag is a "
      "[setting](settings.md) that a scenario file can hold too. With `--network`, the defaults "
      "are [ASTRA-sim's](astra-sim.md).\n\n### {}\n{}",
      kFormsHeading, flag_table(forms));
  for (const Topic topic : topics_of(commands)) {
    text += fmt::format("\n### {}\n{}", topic_heading(topic),
                        flag_table(simulation::flags_on({&topic, 1})));
  }
  return text;
}

}  // namespace

std::string commands_page() {
  MarkdownRows index{{"Command", "Does"}};
  std::string sections;
  for (const Command& command : all_commands()) {
    index.push_back(
        {markdown_link(markdown_code(command.name), command.name), markdown_text(command.summary)});
    sections += command_section(command, command.name);
  }
  index.push_back({markdown_link("No command", kStandInHeading),
                   "The stand-in, which takes ASTRA-sim's flags and prints its lines"});
  index.push_back(
      {markdown_link("`help`", "help"), "Describes the commands, settings and results"});
  return "# Commands and flags\n\nA flag is written `--name value` or `--name=value`, and is never "
         "abbreviated. If it is given twice the last one counts, unless it is repeatable. "
         "[Output](output.md) describes what all commands print and write, and "
         "[results](results.md) lists the keys of their JSON. The examples run from the project's "
         "root, where `tools/run` can take the place of `astra`.\n" +
         markdown_table(index) + sections + command_section(stand_in_command(), kStandInHeading) +
         help_section() + shared_sections(all_commands());
}

}  // namespace astra::tools
