#include "simulation/inspect.hpp"

#include <algorithm>
#include <array>

#include "simulation/settings/presets.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "tools/command.hpp"
#include "tools/output/inspection.hpp"
#include "tools/output/json.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra {
namespace {

std::vector<PresetEntry> all_presets() {
  std::vector<PresetEntry> entries;
  for (const auto& [kind, presets] :
       {std::pair{"cluster", cluster_presets()}, std::pair{"npu", npu_presets()},
        std::pair{"model", model_presets()}, std::pair{"stack", stack_presets()},
        std::pair{"storage", storage_presets()}}) {
    for (const Preset& preset : presets) {
      const std::string_view comment = preset.text.substr(0, preset.text.find('\n'));
      entries.push_back({kind, preset.name, comment.substr(2), preset.text});
    }
  }
  return entries;
}

Report show_presets(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.find("preset");
  std::vector<PresetEntry> entries = all_presets();
  if (name) {
    std::vector<std::string_view> names;
    names.reserve(entries.size());
    for (const PresetEntry& entry : entries) names.push_back(entry.name);
    entries = {entries[choose_name({*name, "--preset"}, names)]};
  }
  if (name) return {.data = presets_json(entries), .summary = std::string{entries.front().text}};

  std::vector<TableRow> rows;
  rows.reserve(entries.size());
  for (const PresetEntry& entry : entries) {
    rows.push_back(
        {std::string{entry.kind}, std::string{entry.name}, std::string{entry.description}});
  }
  return {.data = presets_json(entries), .summary = format_table(rows, "<")};
}

Report run_inspect(const Arguments& arguments) {
  const std::array asked{arguments.has("presets"), arguments.has("preset"),
                         !arguments.settings.empty()};
  if (std::ranges::count(asked, true) != 1) {
    throw UsageError{"give a --workload or a cluster, or else one of --presets and --preset NAME",
                     "\"astra help inspect\" has an example"};
  }
  if (arguments.settings.empty()) return show_presets(arguments);

  std::vector<Option> options = arguments.settings;
  const bool has_cluster = std::ranges::any_of(options, [](const Option& option) {
    return option.flag == "cluster" || option.flag == "network" || option.flag == "system" ||
           option.flag == "scenario";
  });
  if (!has_cluster) options.insert(options.begin(), {"cluster", "dgx-h100"});
  const Settings settings = resolve_settings(options);
  if (!has_cluster && settings.jobs.front().workload.path.empty()) {
    throw UsageError{"there is nothing to inspect", "add --workload, --cluster or --network"};
  }
  const Inspection inspection =
      inspect(settings, has_cluster ? ClusterRole::subject : ClusterRole::stand_in);
  return {.data = inspection_json(settings.cluster, inspection),
          .summary = inspection_summary(settings.cluster, inspection),
          .warnings = inspection.warnings};
}

}  // namespace

Command inspect_command() {
  return {
      .name = "inspect",
      .summary =
          "Describes and checks a workload or a cluster without simulating; lists the presets",
      .example = "inspect --workload examples/mlp.txt --cluster examples/cluster.yml",
      .flags = {{"presets", "",
                 "Lists the presets of clusters, NPUs, models, stacks and storage workloads"},
                {"preset", "NAME", "Prints one, as a file that you can save and change"},
                kJsonFlag},
      .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::collectives,
                 Topic::simulation},
      .run = run_inspect,
  };
}

}  // namespace astra
