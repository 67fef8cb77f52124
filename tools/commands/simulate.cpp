#include "simulation/simulate.hpp"

#include "tools/command.hpp"
#include "tools/explain/report/report.hpp"
#include "tools/explain/request.hpp"
#include "tools/output/flow_file.hpp"
#include "tools/output/json.hpp"
#include "tools/output/model_summary.hpp"
#include "tools/output/summary.hpp"
#include "tools/report/report.hpp"

namespace astra {
namespace {

Report run_simulate(const Arguments& arguments) {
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
  write_explanation(request, result);

  Report report{.summary = simulation_summary(settings, result, comparison),
                .warnings = result.warnings};
  if (const auto& model = result.jobs.front().model)
    report.accuracy = accuracy_text(model->planned.accuracy);
  const auto run = kept(std::move(result));
  add_simulation_data(report, settings, run, comparison);
  // A page that was not asked for beforehand needs details that the run did not work out.
  report.draw = [settings = kept(std::move(settings)), run, comparison,
                 details = page_details(request.details),
                 has_details = arguments.has(kReportFlag.name)](const OnProgress& progress) {
    if (has_details) return simulation_page({*settings, *run, comparison});
    return simulation_page({*settings, simulate(*settings, details, progress), comparison});
  };
  return report;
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
      .accuracy =
          "Compute is as the workload gives it, and communication is predicted. \"astra validate "
          "collectives\" gives the errors of the presets against measured collectives.",
  };
}

}  // namespace astra
