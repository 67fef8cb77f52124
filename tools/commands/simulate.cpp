#include "simulation/simulate.hpp"

#include "tools/command.hpp"
#include "tools/explain/request.hpp"
#include "tools/output/flow_file.hpp"
#include "tools/output/json.hpp"
#include "tools/output/summary.hpp"

namespace astra {
namespace {

Output run_simulate(const Arguments& arguments) {
  Settings settings = settings_of(arguments);
  if (settings.jobs.front().workload.path.empty()) {
    throw UsageError{"no workload is given",
                     "add --workload with a model such as llama3-70b, a Chakra prefix, folder or "
                     "file, or a text workload"};
  }
  prepare_flow_file(arguments, settings);
  const ExplainRequest request = read_explain_request(arguments, settings);
  Result result = simulate(settings, request.details, arguments.progress);
  write_flow_file(settings, result.counters.get());
  std::optional<BaselineChanges> comparison;
  if (request.baseline) comparison = compare(*request.baseline, settings, result);
  write_explanation(request, settings, result, comparison);
  return {
      (arguments.has("json") ? simulation_json : simulation_summary)(settings, result, comparison),
      result.warnings};
}

}  // namespace

Command simulate_command() {
  std::vector<CommandFlag> flags = explain_flags();
  flags.push_back(kFctFlag);
  flags.push_back(kJsonFlag);
  return {
      .name = "simulate",
      .summary = "Runs a workload on a cluster, and says where the time goes",
      .example = "simulate --workload llama3-8b --cluster dgx-h100 --npus 64",
      .flags = std::move(flags),
      .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::run, Topic::cluster,
                 Topic::collectives, Topic::simulation},
      .run = run_simulate,
  };
}

}  // namespace astra
