#include "simulation/settings/presets.hpp"
#include "tools/command.hpp"
#include "tools/output/json.hpp"
#include "tools/output/layout.hpp"

namespace astra {
namespace {

std::vector<PresetEntry> all_presets() {
  std::vector<PresetEntry> entries;
  for (const auto& [kind, presets] :
       {std::pair{"cluster", cluster_presets()}, std::pair{"npu", npu_presets()}}) {
    for (const Preset& preset : presets) {
      const std::string_view comment = preset.text.substr(0, preset.text.find('\n'));
      entries.push_back({kind, preset.name, comment.substr(2), preset.text});
    }
  }
  return entries;
}

Output run_inspect(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.find("preset");
  if (name.has_value() == arguments.has("presets")) {
    throw UsageError{"give one of --presets and --preset NAME", "--presets lists the names"};
  }
  std::vector<PresetEntry> entries = all_presets();
  if (name) {
    std::vector<std::string_view> names;
    names.reserve(entries.size());
    for (const PresetEntry& entry : entries) names.push_back(entry.name);
    entries = {entries[choose_name({*name, "--preset"}, names)]};
  }
  if (arguments.has("json")) return {presets_json(entries)};
  if (name) return {std::string{entries.front().text}};

  std::vector<TableRow> rows;
  rows.reserve(entries.size());
  for (const PresetEntry& entry : entries) {
    rows.push_back(
        {std::string{entry.kind}, std::string{entry.name}, std::string{entry.description}});
  }
  return {format_table(rows, "<")};
}

}  // namespace

Command inspect_command() {
  return {
      .name = "inspect",
      .summary = "Lists and prints the presets",
      .example = "inspect --preset dgx-h100",
      .flags = {{"presets", "", "Lists the presets of clusters and NPUs"},
                {"preset", "NAME", "Prints one, as a file that you can save and change"},
                kJsonFlag},
      .run = run_inspect,
  };
}

}  // namespace astra
