#include <fmt/core.h>

#include "simulation/storage/files/scenario_file.hpp"
#include "tools/html/charts.hpp"
#include "tools/storage/output.hpp"
#include "tools/storage/tables.hpp"

namespace astra::storage {

std::string summary(const Scenario& scenario, const StorageResult& result) {
  const Period& total = result.total;
  std::string utilization = format_share(total.utilization());
  if (const double target = scenario.training.target_utilization; target > 0) {
    utilization +=
        fmt::format(", which {} the target of {}",
                    total.utilization() >= target ? "meets" : "misses", format_share(target));
  }
  std::string text = headline(scenario, result) + '\n';
  text += labelled_paragraph("Step", describe_step(scenario, result));
  text += '\n';
  text += labelled("Time", fmt::format("{}, of which {} is spent waiting for data",
                                       format_time(total.time), format_time(total.stall())));
  text += labelled("Utilisation", utilization);
  text += labelled_paragraph("Bottleneck", describe_bottleneck(scenario, result));
  for (const auto& table :
       {epoch_table(result), tier_table(scenario, result), spread_table(scenario, result)}) {
    if (table.size() > 1) text.append("\n").append(format_table(table, "<>"));
  }
  return text;
}

std::string key_list() {
  std::string text = "The keys of a storage scenario and of its --set. NAME is a tier's name.\n\n";
  for (const auto& [key, default_value] : describe_keys()) {
    std::string about{key.help};
    if (!default_value.empty()) about += fmt::format(" (default: {})", default_value);
    text += format_entry(key.name, about, 32);
  }
  return text;
}

}  // namespace astra::storage
