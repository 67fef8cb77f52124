#include "tools/help/help.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"
#include "tools/text/layout.hpp"
#include "workloads/transformer/model.hpp"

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

std::vector<Topic> topics_of(std::span<const Command> commands) {
  std::vector<Topic> topics;
  for (const Command& command : commands) {
    for (const Topic topic : command.topics) {
      if (std::ranges::count(topics, topic) == 0) topics.push_back(topic);
    }
  }
  return topics;
}

std::vector<KeyDescription> listed_settings() {
  std::vector<KeyDescription> settings = simulation::describe_settings();
  std::erase_if(settings, [](const KeyDescription& row) { return row.key.name.empty(); });
  // As settings, a model's keys only change the workload's model, and so have no defaults.
  for (const auto& [key, default_value] : workloads::model_keys().describe(workloads::Model{})) {
    const bool is_required = key.name == "layers" || key.name == "hidden" || key.name == "heads" ||
                             key.name == "vocabulary";
    for (KeyDescription& setting : settings) {
      if (!is_required && setting.key.name == "model." + key.name) {
        setting.default_value = default_value;
      }
    }
  }
  return settings;
}

std::string readable_default(const KeyDescription& row) {
  const std::string& text = row.default_value;
  if (!text.ends_with(" B")) return text;
  const Bytes size = parse_size({text});
  const std::string rounded = format_size(size);
  return parse_size({rounded}) == size ? rounded : text;
}

std::string flag_help(const KeyDescription& row) {
  const Flag& flag = row.key.flag;
  std::string text{row.key.help};
  if (!flag.alias.empty()) text += fmt::format(" (also --{})", flag.alias);
  if (flag.repeatable) text += " (repeatable)";
  return text;
}

std::string flag_default(const KeyDescription& row) {
  return row.key.flag.argument.empty() ? "" : readable_default(row);
}

std::string flag_meaning(const KeyDescription& row) {
  const std::string usual = flag_default(row);
  return usual.empty() ? flag_help(row) : fmt::format("{} (default: {})", flag_help(row), usual);
}

std::string program_help(std::span<const Command> commands) {
  std::string text =
      "astra simulates distributed training: how long a job takes on a cluster, and why.\n\n"
      "Usage: astra COMMAND [FLAGS]\n\nCommands:\n";
  for (const Command& command : commands) text += format_entry(command.name, command.summary, 24);
  text += "\nMore:\n";
  for (const auto& [words, gives] : kHelpPages) {
    text += format_entry(fmt::format("astra {}", words), gives, kFlagColumn);
  }
  return text + fmt::format("\nExample:\n  astra {}\n", commands.front().example);
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("Usage: {}\n\n{}\n", command_usage(command),
                                 wrapped("", std::string{command.summary} + '.', 0));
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
  for (const KeyDescription& row : keys) {
    const SettingKey& key = row.key;
    std::string about{key.help};
    if (!key.flag.name.empty()) about += fmt::format(" (--{})", key.flag.name);
    if (!row.default_value.empty()) about += fmt::format(" (default: {})", readable_default(row));
    text += format_entry(key.name, about, column);
  }
  return text;
}

std::string settings_help() {
  return "The keys of --set and of a scenario file. A flag's name works as its key too.\n"
         "A cluster file has the keys under \"cluster.\", and NAME is a dimension's name.\n\n" +
         key_entries(listed_settings(), 42) +
         fmt::format("\nExample:\n  astra {}\n", kSettingsExample);
}

}  // namespace astra::tools
