#include "simulation/simulate.hpp"

#include "tools/command.hpp"
#include "tools/output/json.hpp"
#include "tools/output/summary.hpp"

namespace astra {
namespace {

Output run_simulate(const Arguments& arguments) {
  const Settings settings = resolve_settings(arguments.settings);
  if (settings.jobs.front().workload.path.empty()) {
    throw UsageError{"no workload is given",
                     "add --workload with a model such as llama3-70b, a Chakra prefix, folder or "
                     "file, or a text workload"};
  }
  const Result result = simulate(settings);
  return {(arguments.has("json") ? simulation_json : simulation_summary)(settings, result),
          result.warnings};
}

}  // namespace

Command simulate_command() {
  return {
      .name = "simulate",
      .summary = "Runs a workload on a cluster, and says where the time goes",
      .example = "simulate --workload llama3-8b --cluster dgx-h100 --npus 64",
      .flags = {kJsonFlag},
      .topics = {Topic::workload, Topic::plan, Topic::run, Topic::cluster, Topic::collectives,
                 Topic::simulation},
      .run = run_simulate,
  };
}

}  // namespace astra
