#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "simulation/storage/files/scenario_file.hpp"
#include "tools/help/help.hpp"
#include "tools/help/reference/markdown.hpp"
#include "tools/help/reference/pages.hpp"

namespace astra::tools {
namespace {

/// The keys that begin with `prefix` and a dot, unless a longer prefix has them.
struct KeyGroup {
  std::string_view prefix;
  std::string_view about;  ///< In Markdown.
};

constexpr std::string_view kTopHeading = "The job and the simulation";
constexpr std::string_view kStorageHeading = "Storage scenarios";

constexpr auto kKeyGroups = std::to_array<KeyGroup>({
    {"", "These keys stand at the top of a scenario."},
    {"model",
     "The shape of a model. A [model file](model-files.md) has these keys without the prefix."},
    {"plan", "The parallelism plan of a model's [training step](../models/training-step.md)."},
    {"stack",
     "The constants of the [training software](../models/software-stacks.md). A stack file has "
     "these keys without the prefix, and may have `base` and `plan` too. The defaults are those of "
     "the default stack."},
    {"run", "The whole training run of a model."},
    {"forecast",
     "The checkpoints and the recovery that a [forecast](../models/forecast.md) plays."},
    {"transport", "The transport of the [packet backend](../models/packets.md)."},
    {"cluster", "A [cluster file](cluster-files.md) has these keys without the prefix."},
    {"cluster.npu", "The accelerator. A [preset](presets.md#npus) fills in most of these keys."},
    {"cluster.network",
     "One dimension of the [network](../models/topologies.md), where `NAME` is its name."},
    {"cluster.collectives", "How [collectives](../models/collectives.md) run."},
    {"cluster.collectives.nccl",
     "The [model of NCCL](../models/nccl.md). Its constants have a default for each `generation`."},
    {"cluster.prices", "The prices behind a cluster's [cost](../models/cost-and-power.md)."},
    {"cluster.power", "What the parts beside the NPUs [draw](../models/cost-and-power.md)."},
    {"cluster.faults", "The rates of the faults that a [forecast](../models/forecast.md) draws."},
});

std::string_view prefix_of(const std::string& name) {
  std::string_view longest;
  for (const KeyGroup& group : kKeyGroups) {
    if (group.prefix.size() > longest.size() && name.starts_with(std::string{group.prefix} + '.')) {
      longest = group.prefix;
    }
  }
  return longest;
}

std::string key_table(std::span<const KeyDescription> keys) {
  MarkdownRows rows{{"Key", "Flag", "Default", "Meaning"}};
  for (const KeyDescription& row : keys) {
    const std::string_view flag = row.key.flag.name;
    rows.push_back({markdown_code(row.key.name), flag.empty() ? "" : fmt::format("`--{}`", flag),
                    markdown_code(readable_default(row)), markdown_text(row.key.help)});
  }
  return markdown_table(rows);
}

}  // namespace

std::string settings_page() {
  const std::vector<KeyDescription> all = listed_settings();
  std::vector<std::string> links;
  std::string sections;
  for (const KeyGroup& group : kKeyGroups) {
    std::vector<KeyDescription> keys = all;
    std::erase_if(
        keys, [&](const KeyDescription& row) { return prefix_of(row.key.name) != group.prefix; });
    const std::string heading =
        group.prefix.empty() ? std::string{kTopHeading} : markdown_code(group.prefix);
    links.push_back(markdown_link(heading, heading));
    sections += fmt::format("\n## {}\n\n{}\n{}", heading, group.about, key_table(keys));
  }
  links.push_back(markdown_link(kStorageHeading, kStorageHeading));
  return fmt::format(
      "# Settings\n\nThese are the keys of `--set KEY=VALUE` and of a "
      "[scenario file](cluster-files.md), where a flag's name works as its key too. A value in "
      "brackets or braces is YAML. Flags win over scenarios, which win over files and presets. "
      "`astra help settings` prints the same list.\n\n```sh\nastra {}\n```\n\nContents: {}.\n{}"
      "\n## {}\n\nThe keys of a [storage scenario](storage-files.md), and of `--set` for "
      "`astra storage`. `NAME` is a tier's name.\n{}",
      kSettingsExample, fmt::join(links, ", "), sections, kStorageHeading,
      key_table(simulation::storage::describe_keys()));
}

}  // namespace astra::tools
