#include "simulation/inspect.hpp"

#include <algorithm>
#include <array>

#include "tools/command.hpp"
#include "tools/output/inspection.hpp"
#include "tools/preset_list.hpp"

namespace astra::tools {

namespace {

struct InspectRequest {
  bool presets = false;
  std::optional<std::string> preset;
};

Report run_inspect(const InspectRequest& request, const simulation::Arguments& arguments) {
  const std::array asked{request.presets, request.preset.has_value(), !arguments.settings.empty()};
  if (std::ranges::count(asked, true) != 1) {
    throw simulation::UsageError{
        "give a --workload or a cluster, or else one of --presets and --preset NAME",
        "\"astra help inspect\" has an example"};
  }
  if (arguments.settings.empty()) return presets_report(request.preset);

  std::vector<simulation::Option> options = arguments.settings;
  const bool has_cluster =
      simulation::gives_any(options, {"cluster", "network", "system", "scenario"});
  if (!has_cluster) options.insert(options.begin(), {"cluster", "dgx-h100"});
  const simulation::Settings settings = simulation::resolve_settings(options);
  if (!has_cluster && settings.jobs.front().workload.path.empty()) {
    throw simulation::UsageError{"there is nothing to inspect",
                                 "add --workload, --cluster or --network"};
  }
  return inspection_report(settings.cluster,
                           simulation::inspect(settings,
                                               has_cluster ? simulation::ClusterRole::subject
                                                           : simulation::ClusterRole::placeholder,
                                               arguments.progress));
}

}  // namespace

Command inspect_command() {
  return make_command(
      {.name = "inspect",
       .summary =
           "Describes and checks a workload or a cluster without simulating; lists the presets",
       .example = "inspect --workload examples/mlp.txt --cluster examples/cluster.yml",
       .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::collectives,
                  Topic::simulation}},
      run_inspect,
      {
          {flag("presets", "",
                "Lists the presets of clusters, NPUs, models, stacks and storage workloads"),
           &InspectRequest::presets, codec::boolean},
          {flag("preset", "NAME", "Prints one preset, as a file that you can save and change"),
           &InspectRequest::preset, codec::text},
      });
}

}  // namespace astra::tools
