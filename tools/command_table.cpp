#include <algorithm>

#include <fmt/format.h>

#include "astra_core/text.hpp"
#include "tools/command.hpp"

namespace astra::tools {

std::span<const Command> all_commands() {
  static const std::vector<Command> commands{
      simulate_command(),
      forecast_command(),
      collective_command(),
      traffic_command(),
      inspect_command(),
      generate_command(),
      sweep_command(),
      optimize_cluster_command(),
      optimize_parallelism_command(),
      optimize_bandwidth_command(),
      optimize_overlay_command(),
      synthesize_command(),
      storage_command(),
      validate_command(),
      calibrate_command(),
  };
  return commands;
}

const Command& take_command(std::span<const std::string>& words) {
  const std::string first = words.empty() ? "" : words.front();
  const std::string both = words.size() > 1 ? first + ' ' + words[1] : first;
  std::vector<std::string_view> names{"help", "--version"};
  std::vector<std::string_view> family;  // Commands of two words, one of which is `first`.
  for (const Command& command : all_commands()) {
    if (command.name == first || command.name == both) {
      words = words.subspan(command.name == first ? 1 : 2);
      return command;
    }
    names.push_back(command.name);
    if (command.name.starts_with(first + ' ') || command.name.ends_with(' ' + first)) {
      family.push_back(command.name);
    }
  }
  std::string_view nearest = family.empty() ? near_miss(first, names) : "";
  if (nearest.empty() && both != first) nearest = near_miss(both, names);
  if (family.size() == 1) nearest = family.front();
  std::string hint = "\"astra help\" lists the commands";
  if (!family.empty()) hint = fmt::format("choose among: {}", fmt::join(family, ", "));
  if (!nearest.empty()) hint = fmt::format("did you mean \"astra {}\"?", nearest);
  const bool has_second = family.size() > 1 && words.size() > 1 && !words[1].starts_with('-');
  if (family.size() > 1 && !has_second) {
    throw simulation::UsageError{fmt::format("{} needs a second word", excerpt(first)), hint};
  }
  throw simulation::UsageError{
      fmt::format("unknown command {}", excerpt(has_second ? both : first)), hint};
}

}  // namespace astra::tools
