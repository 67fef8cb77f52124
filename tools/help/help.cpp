#include "tools/help/help.hpp"

#include <array>

#include <fmt/core.h>

#include "tools/text/layout.hpp"

namespace astra::tools {

namespace {

constexpr std::size_t kFlagColumn = 28;

constexpr auto kTopicHeadings = std::to_array<Named<Topic>>({
    {"Workload", Topic::workload},
    {"Traces and text workloads", Topic::trace},
    {"A model's plan", Topic::plan},
    {"A model's whole run", Topic::run},
    {"Checkpoints and recovery", Topic::forecast},
    {"Cluster", Topic::cluster},
    {"Collectives and placement", Topic::collectives},
    {"Simulation", Topic::simulation},
});

}  // namespace

std::string_view topic_heading(Topic topic) { return name_of(topic, kTopicHeadings); }

std::string command_usage(const Command& command) {
  std::string text = "astra";
  for (const std::string_view word : {command.name, command.operand}) {
    if (!word.empty()) text += fmt::format(" {}", word);
  }
  return text + " [FLAGS]";
}

std::string flag_usage(const Flag& flag) {
  return fmt::format("--{}{}{}", flag.name, flag.argument.empty() ? "" : " ", flag.argument);
}

std::string flag_meaning(const KeyDescription& setting) {
  const Flag& flag = setting.key.flag;
  std::string text{setting.key.help};
  if (!flag.alias.empty()) text += fmt::format(" (also --{})", flag.alias);
  if (flag.repeatable) text += " (repeatable)";
  if (!flag.argument.empty() && !setting.default_value.empty()) {
    text += fmt::format(" (default: {})", setting.default_value);
  }
  return text;
}

std::string program_help(std::span<const Command> commands) {
  std::string text =
      "astra simulates distributed training: how long a job takes on a cluster, and why.\n\n"
      "Usage: astra COMMAND [FLAGS]\n\nCommands:\n";
  for (const Command& command : commands) text += format_entry(command.name, command.summary, 24);
  text += "\nMore:\n";
  text += format_entry("astra help COMMAND", "A command's flags, and an example", 28);
  text +=
      format_entry("astra help settings", "Every key of --set, scenarios and cluster files", 28);
  text += format_entry("astra help facts COMMAND", "The keys of its result, with their units", 28);
  text += format_entry("astra help astra-sim", "Running in place of ASTRA-sim, with its flags", 28);
  text += format_entry("astra help man", "The manual page, for man -l -", 28);
  text += format_entry("astra help completion", "The script that completes words in bash", 28);
  text += format_entry("astra --version", "The version", 28);
  return text + fmt::format("\nExample:\n  astra {}\n", commands.front().example);
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("Usage: {}\n\n{}.\n\n", command_usage(command), command.summary);
  for (const KeyDescription& own : command.flags) {
    text += format_entry(flag_usage(own.key.flag), flag_meaning(own), kFlagColumn);
  }
  for (const Topic topic : command.topics) {
    text += fmt::format("\n{}:\n", topic_heading(topic));
    for (const KeyDescription& setting : command.settings_flags) {
      const Flag& flag = setting.key.flag;
      if (flag.topic != topic) continue;
      text += format_entry(flag_usage(flag), flag_meaning(setting), kFlagColumn);
    }
  }
  return text + fmt::format("\nExample:\n  astra {}\n", command.example);
}

std::string key_entries(std::span<const KeyDescription> keys, std::size_t column) {
  std::string text;
  for (const auto& [key, default_value] : keys) {
    if (key.name.empty()) continue;
    std::string about{key.help};
    if (!key.flag.name.empty()) about += fmt::format(" (--{})", key.flag.name);
    if (!default_value.empty()) about += fmt::format(" (default: {})", default_value);
    text += format_entry(key.name, about, column);
  }
  return text;
}

std::string settings_help() {
  return "The keys of --set and of a scenario file. A flag's name works as its key too.\n"
         "A cluster file has the keys under \"cluster.\", and NAME is a dimension's name.\n\n" +
         key_entries(simulation::describe_settings(), 42) +
         "\nExample:\n  astra collective all-reduce --size 1GiB --cluster dgx-h100 "
         "--set cluster.network.rail.bandwidth=800Gb/s\n";
}

}  // namespace astra::tools
