#include "tools/preset_list.hpp"

#include <utility>
#include <vector>

#include "astra_core/names.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::tools {

std::string_view description_of(const Preset& preset) {
  return preset.text.substr(0, preset.text.find('\n')).substr(2);
}

Report presets_report(const std::optional<std::string>& name) {
  Rows rows;
  std::vector<std::string_view> names;
  for (const auto& [kind, presets] :
       {std::pair{"cluster", simulation::cluster_presets()},
        std::pair{"npu", simulation::npu_presets()}, std::pair{"model", workloads::model_presets()},
        std::pair{"stack", simulation::stack_presets()},
        std::pair{"storage", simulation::storage_presets()}}) {
    for (const Preset& preset : presets) {
      names.push_back(preset.name);
      rows.push_back({{"kind", "kind", kind},
                      {"name", "name", preset.name},
                      {"description", "description", description_of(preset)},
                      {"yaml", "its file", preset.text}});
    }
  }
  if (name) rows = Rows{rows[choose_name({*name, "--preset"}, names)]};
  Report report{.facts = {{"presets", "presets", rows}}};
  if (name) {
    report.verbatim(rows.front().back().value.text());
  } else {
    report.show("presets", {.columns = {"kind", "name", "description"}});
  }
  return report;
}

}  // namespace astra::tools
